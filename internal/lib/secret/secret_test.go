package secret

import "testing"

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
