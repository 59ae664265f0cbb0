package yamlfile

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// scalar returns a string's text, or another scalar's JSON, with the type that
// Kubernetes gives it. That is YAML 1.1's, so the parser's own tags will not do:
// "off" is a boolean, and a date or a value with a custom tag is a string.
func scalar(n *yaml.Node) (text string, isString bool, err error) {
	if n.Style&yaml.TaggedStyle == 0 {
		if n.Style != 0 {
			return n.Value, true, nil
		}
		return plainScalar(n.Value)
	}
	switch n.Tag {
	case "!!bool", "!!int", "!!float", "!!null":
		if text, isString, err = plainScalar(n.Value); isString {
			err = fmt.Errorf("%q is not a valid %s", n.Value, n.Tag)
		}
		return text, isString, err
	case "!!binary":
		decoded, err := base64.StdEncoding.DecodeString(n.Value)
		if err != nil {
			return "", true, fmt.Errorf("invalid !!binary value: %w", err)
		}
		return strings.ToValidUTF8(string(decoded), "\uFFFD"), true, nil
	}
	return n.Value, true, nil
}

func plainScalar(value string) (text string, isString bool, err error) {
	switch value {
	case "", "~", "null", "Null", "NULL":
		return "null", false, nil
	case "y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return "true", false, nil
	case "n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return "false", false, nil
	case ".nan", ".NaN", ".NAN", ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF":
		return "", true, fmt.Errorf("JSON has no number %s: quote it", value)
	}
	if strings.IndexByte("0123456789+-.", value[0]) < 0 {
		return value, true, nil
	}
	digits := value
	if value[0] != '.' {
		digits = strings.ReplaceAll(value, "_", "")
	}
	if i, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return strconv.FormatInt(i, 10), false, nil
	}
	if u, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return strconv.FormatUint(u, 10), false, nil
	}
	if strings.Trim(digits, "0123456789+-.eE") == "" {
		if f, err := strconv.ParseFloat(digits, 64); err == nil {
			number, err := json.Marshal(f)
			return string(number), false, err
		}
	}
	return value, true, nil
}
