package resourceset

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	sprig "github.com/go-task/slim-sprig/v3"
	"sigs.k8s.io/yaml"
)

// functions returns the operator's functions and the built-in ones that make
// text, each within the budget. None reads the environment or the network.
func (b *budget) functions() template.FuncMap {
	all := sprig.HermeticTxtFuncMap()
	maps.Copy(all, template.FuncMap{
		"slugify": slugify, "toYaml": toYAML, "mustToYaml": toYAML,
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	})
	for name, function := range all {
		all[name] = b.limited(strings.ToLower(strings.TrimPrefix(name, "must")), reflect.ValueOf(function))
	}
	return all
}

// limited panics beyond a limit, which text/template turns into an error.
func (b *budget) limited(name string, function reflect.Value) any {
	count := func(value any) {
		if _, err := b.count(value); err != nil {
			panic(err)
		}
	}
	call := function.Call
	if function.Type().IsVariadic() {
		call = function.CallSlice
	}
	return reflect.MakeFunc(function.Type(), func(args []reflect.Value) []reflect.Value {
		for _, arg := range args {
			count(arg.Interface())
		}
		// An estimate may be too high, so the result itself decides a close case.
		if estimate(name, args) > 8*maxValue {
			panic(errValue)
		}
		results := call(args)
		count(results[0].Interface())
		return results
	}).Interface()
}

var printfFlags = regexp.MustCompile(`%[^a-zA-Z%]*`)

// estimate returns the most that a function can allocate, if that is many times
// the size of its arguments. It is a float so that it cannot overflow.
func estimate(name string, args []reflect.Value) float64 {
	const listItem = 64
	size := func(i int) float64 { return float64(sizeOf(args[i], 0, maxValue)) }
	length := func(i int) float64 { return float64(args[i].Len()) }
	matches := func(text int, part string) float64 { return float64(strings.Count(args[text].String(), part) + 1) }
	switch name {
	case "repeat":
		return sumOfNumbers(args[0]) * length(1)
	case "indent", "nindent":
		return sumOfNumbers(args[0]) * matches(1, "\n")
	case "until", "untilstep", "seq":
		return sumOfNumbers(args...) * listItem
	case "replace":
		return matches(2, args[0].String()) * length(1)
	case "regexreplaceall", "regexreplaceallliteral":
		return (length(1) + 1) * length(2)
	case "regexsplit", "regexfindall":
		return length(1) * listItem
	case "split", "splitlist", "splitn":
		return matches(len(args)-1, args[0].String()) * listItem
	case "join":
		return length(0) * size(1) / itemSize
	case "printf":
		// Each verb may print all the arguments, and pads each item of a list to its width.
		total := 0.0
		for _, flags := range printfFlags.FindAllString(args[0].String(), -1) {
			width := float64(strings.Count(flags, "*")) * sumOfNumbers(args[1:]...)
			for digits := range strings.FieldsFuncSeq(flags, func(r rune) bool { return r < '0' || r > '9' }) {
				n, _ := strconv.ParseFloat(digits, 64) // Too many digits give infinity.
				width += n
			}
			if total += size(1) * (1 + width/itemSize); total > maxWork {
				break
			}
		}
		return total
	}
	return 0
}

func sumOfNumbers(values ...reflect.Value) (sum float64) {
	for _, v := range values {
		switch {
		case v.Kind() == reflect.Interface:
			sum += sumOfNumbers(v.Elem())
		case v.CanInt():
			sum += math.Abs(float64(v.Int()))
		case v.Kind() == reflect.Slice:
			for _, item := range v.Seq2() {
				sum += sumOfNumbers(item)
			}
		}
	}
	return sum
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return string(text), err
}

// slugify cuts at a word to the length of a label value.
func slugify(text string) string {
	const longest = 63
	slug := joinWords(strings.NewReplacer("&", "and", "@", "at", "'", "", `"`, "").Replace(text), "-", "_")
	if len(slug) <= longest {
		return slug
	}
	if i := strings.LastIndexByte(slug[:longest+1], '-'); i > 0 {
		return slug[:i]
	}
	return slug[:longest]
}

// joinWords joins the runs of lowercased letters, digits and characters of keep.
func joinWords(text, separator, keep string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789"+keep, r)
	}), separator)
}
