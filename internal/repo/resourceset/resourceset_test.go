package resourceset

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/helmlatch/helmlatch/internal/lib/worker"
)

func TestMain(m *testing.M) {
	ServeWorker()
	m.Run()
}

func setOf(template string) Request {
	return Request{Set: fmt.Appendf(nil, `{"metadata":{"name":"set"},"spec":{"resourcesTemplate":%q}}`, template)}
}

// Either limit will do, so the load of the machine cannot change the outcome.
func TestATemplateThatGrowsOrLoopsIsStopped(t *testing.T) {
	const big = `<< $s := repeat 500000 "a\n" >>`
	double := func(first, next string) string {
		return fmt.Sprintf("<< $v := %s >><< range 64 >><< $v = %s >><< end >><< $v >>", first, next)
	}
	pool := worker.NewPool[Request, Result](workerName, maxWorkers, worker.Limits{Time: time.Second, Memory: 32 << 20})
	defer pool.Close()
	for _, template := range []string{
		double(`"a"`, "cat $v $v"),
		double(`"a"`, "print $v $v"),
		double(`"\\"`, "js $v"),
		double("list 1", "concat $v $v"),
		double("list 1", "list $v $v"),
		`<< indent 3000000000 "a" >>`,
		`<< repeat 4611686018427387904 "abcd" >>`,
		`<< untilStep 1 9223372036854775807 4611686018427387904 >>`,
		`<< printf "%999999d" (until 9999) >>`,
		`<< printf "%*d" 999999 (until 9999) >>`,
		big + `<< printf (repeat 9999 "%[1]s") $s >>`,
		big + `<< nindent 99999 $s >>`,
		big + `<< replace "" $s $s >>`,
		big + `<< mustRegexReplaceAll "a" $s $s >>`,
		big + `<< join $s (until 9999) >>`,
		big + `<< split "" $s >>`,
		`<< $d := dict >><< set $d "self" $d >>`,
		`<< $top := dict >><< $d := $top >><< range 64 >><< $next := dict >><< $_ := set (set $d "a" $next) "b" $next >><< $d = $next >><< end >><< $top >>`,
		big + `<< range 9999 >><< range 9999 >><< if eq $s $s >><< end >><< end >><< end >>`,
		`<< define "a" >><< template "a" >><< end >><< template "a" >>`,
		`<< range 1000000000000 >><< end >>`,
		`<< until 1000000000000 >>`,
	} {
		// Go itself refuses some of them.
		if got := expandIn(pool, setOf(template)).Outputs; len(got) != 1 || !strings.Contains(got[0].Failure, "the limit of") && !strings.Contains(got[0].Failure, "overflow") {
			t.Errorf("%s: got %.200v", template, got)
		}
	}
}

func TestOutputIsBounded(t *testing.T) {
	if got := Expand(setOf(`<< repeat 70000000 "a" >>`)).Outputs; len(got) != 1 || got[0].Failure != "it writes more than the limit of 64 MiB" {
		t.Errorf("got %.200v", got)
	}
}
