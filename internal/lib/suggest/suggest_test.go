package suggest

import "testing"

func TestNearest(t *testing.T) {
	candidates := []string{"db", "api", "postgres", "postgres-ha", "observability", "dependsOn"}
	for word, want := range map[string]string{
		"postgress":    "postgres",
		"psotgres":     "postgres",
		"postgres-h":   "postgres-ha",
		"obserability": "observability",
		"dependson":    "dependsOn",
		"dbb":          "db",
		"web":          "",
		"redis":        "",
		"":             "",
	} {
		if got := Nearest(word, candidates); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
