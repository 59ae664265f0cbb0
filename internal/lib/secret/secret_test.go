package secret

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHide(t *testing.T) {
	s := Of("1", "true", "prod", "correct horse", `pa"ss<9f8e7d6c`, "db: {password: hunter2x}")
	s.IsFile = func(name string) bool { return name == "clusters/prod/a.yaml" }
	for text, want := range map[string]string{
		"clusters/prod/a.yaml:1:1: true of prod-db and product": "",
		"prod/web is in PROD.":                             "***/web is in ***.",
		"cannot read `correct...`":                         "cannot read `***...`",
		`got "pa\"ss<9f8e7d6c", or 8e7d6c`:                 `got "***", or ***`,
		"password is hunter2x":                             "password is ***",
		"https://me:a/b@host/x?ref=v2&sig=abc":             "https://***@host/x?ref=v2&sig=***",
		"https://me:123456@host and oci://abc@host":        "https://***@host and oci://***@host",
		"cannot clone https://me:abc...":                   "cannot clone https://***...",
		"ssh://git@host/x and oci://host:5000/x@sha256:ab": "",
	} {
		if want == "" {
			want = text
		}
		if got := s.Hide(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestKeywordsOfAFormatStay(t *testing.T) {
	got := Of("main").HideFormatted(`<main>{"main": "main/web"}</main> main()`)
	if want := `<main>{"main": "***/web"}</main> main()`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatSurroundsAnAddressStays(t *testing.T) {
	for text, want := range map[string]string{
		`Get "https://host/x?sig=a<b": refused`:     `Get "https://host/x?sig=***": refused`,
		`https://me:/pw@host`:                       `https://***@host`,
		`['host.io/x?sig=a"b&ref=v1']`:              `['host.io/x?sig=***&ref=v1']`,
		`["https://a/x","https://me:pw@b"]`:         `["https://a/x","https://***@b"]`,
		`"https://host:443" is mailed to me@x.org`:  `"https://host:443" is mailed to me@x.org`,
		`{"email":"me@x.org","image":"a:1@sha256"}`: `{"email":"me@x.org","image":"a:1@sha256"}`,
	} {
		if got := HideURLs(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	const page = `<!doctype html><td>https://host:443</td><td>me@x.org</td><a href="https://host?ref=v1">a=b</a>`
	if got := written(t, page); got != page {
		t.Errorf("got %s", got)
	}
}

func TestNoCharacterEndsAPasswordOrAQueryValue(t *testing.T) {
	var messages []string
	for _, mark := range append(strings.Split(`"'<>\#&@?:;,=()[]{}/`+"`", ""), "//", "</", `\"`, `">`, `","`) {
		for _, value := range []string{mark + "QQ", "QQ" + mark, "77" + mark + "QQ", "QQ" + mark + "77"} {
			for _, form := range []string{"https://me:%s@host/x", "https://host/x?sig=%s", "oci://host?ref=v1&sig=%s&a=b", "https://me:QQ@host/x?sig=%s", "https://me:QQ?a=%s@host", "\nme:Q%s@host.io/x", "me:Q%s@host", "me:Q%s@sha1.example", "https:/me:Q%s@10.0.0.1", "host.io/x?sig=%s"} {
				messages = append(messages, fmt.Sprintf(form, value), `get "`+fmt.Sprintf(form, value)+`": refused`)
			}
		}
	}
	asJSON, _ := json.MarshalIndent(messages, "", " ")
	inPage, _ := json.Marshal(messages)
	asXML, _ := xml.Marshal(messages)
	text := strings.Join(messages, "\n")
	for _, output := range []string{text, string(asJSON), xml.Header + string(asXML), "<!doctype html>" + html.EscapeString(text) + "<script>" + string(inPage)} {
		got := written(t, output)
		for line := range strings.Lines(strings.ReplaceAll(got, "><", "\n")) {
			if strings.Contains(line, "QQ") || strings.Contains(line, "77") {
				t.Errorf("printed %.200s", line)
			}
		}
		if json.Valid([]byte(output)) && !json.Valid([]byte(got)) || strings.Count(got, "</string>") != strings.Count(output, "</string>") {
			t.Errorf("the format is broken: %.200s", got)
		}
	}
}

// written returns what standard output makes of a text.
func written(t *testing.T, text string) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	w := &Writer{File: file, Formatted: true}
	if _, err := w.Write([]byte(text)); err != nil || w.Flush() != nil {
		t.Fatal("cannot write", err)
	}
	got, _ := os.ReadFile(file.Name())
	return string(got)
}
