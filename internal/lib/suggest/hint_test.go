package suggest

import "testing"

func TestAmong(t *testing.T) {
	type id struct{ Namespace, Name string }
	existing := []id{{"apps", "cache"}, {"apps", "redis2"}, {"data", "redis"}, {"edge", "redis"}, {"staging", "redis"}, {"test", "redis"}}
	for missing, want := range map[id]Hint{
		{"apps", "cahce"}:   "did you mean apps/cache?",
		{"stagin", "redis"}: "did you mean staging/redis?",
		{"apps", "redis"}:   "did you mean data/redis, edge/redis or staging/redis?",
		{"", "cahce"}:       "did you mean apps/cache?",
		{"apps", "web"}:     "",
	} {
		if got := Among(missing, existing); got != want {
			t.Errorf("%v: got %q, want %q", missing, got, want)
		}
	}
}
