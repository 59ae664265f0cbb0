package celrule

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// chained binds n open variables, and ties each to the next by link.
func chained(n int, link string) string {
	var binds, links []string
	for i := range n {
		binds = append(binds, fmt.Sprintf("[].all(v%d,", i))
		links = append(links, strings.NewReplacer("A", fmt.Sprint("v", (i+1)%n), "B", fmt.Sprint("v", i)).Replace(link))
	}
	return strings.Join(binds, "") + strings.Join(links[:n-1], "&&") + strings.Repeat(")", n)
}

func TestExpressionsThatWouldTakeLongAreTooHeavy(t *testing.T) {
	doublesTypes := map[string]bool{"a map that doubles": true, "nested comprehensions": true, "unification through maps": true, "unification through index": true}
	for name, expression := range map[string]string{
		"a map that doubles":        "[1]" + strings.Repeat(".map(x,{x:x})", 26) + ".size()>0",
		"nested lists":              strings.Repeat("[", 240) + strings.Repeat("]", 240) + ".size()>0",
		"nested comprehensions":     "[1].all(x," + strings.Repeat("[{x:x}].all(x,", 26) + "true" + strings.Repeat(")", 27),
		"optMap copies its target":  "optional.of(1)" + strings.Repeat(".optMap(x,x)", 30) + ".hasValue()",
		"unification through maps":  chained(30, "A=={B:B}"),
		"unification through index": chained(30, "A[B]==B"),
		"a long repetition":         "'a'.matches('(" + strings.Repeat("ab", 900) + "){1000}')",
		"one behind a conversion":   "'a'.matches(string(b'(" + strings.Repeat("ab", 900) + "){1000}'))",
		"ranges of any case":        "'a'.matches(r'(?i)" + strings.Repeat(`[B-\x{1e942}]`, 100) + "')",
	} {
		if fault := compileReadyExpr(expression); !fault.TooComplex {
			t.Errorf("%s, as a readyExpr: %+v", name, fault)
		}
		// A custom rule's macros have untyped variables, so those that would double a type compile at once.
		if err := Compile(expression).Err; !errors.Is(err, ErrTooComplex) && (err != nil || !doublesTypes[name]) {
			t.Errorf("%s, as a custom rule: %v", name, err)
		}
	}
}

func TestAHealthCheckExprExpandsOnlySoFar(t *testing.T) {
	doubling := "optional.of(1)" + strings.Repeat(".optMap(x,x)", 30)
	if got := compileHealthCheckExpr(doubling + ".hasValue()"); !got.TooComplex {
		t.Errorf("got %+v", got)
	}
	if got := compileHealthCheckExpr(doubling + " +"); !strings.Contains(got.Fault, "Syntax error") {
		t.Errorf("got %+v", got)
	}
	long := strings.Repeat("status.conditions.exists(c, c.type == 'Ready' && c.status == 'True') && ", 25) + "true"
	if got := compileHealthCheckExpr(long); got.TooComplex || got.Fault != "" {
		t.Errorf("got %+v", got)
	}
}

func TestACustomRuleDoublesNoType(t *testing.T) {
	for _, expression := range []string{
		"[1]" + strings.Repeat(".map(x,{{{x:x}:{x:x}}:{x:x}})", 80) + ".size()>0",
		"optional.of(1)" + strings.Repeat(".optMap(x,{{{{x:x}:{x:x}}:{{x:x}:{x:x}}}:x})", 7) + ".hasValue()",
		chained(80, "A=={{B:B}:{B:B}}"),
	} {
		if err := Compile(expression).Err; err != nil { // With types, it would not end.
			t.Errorf("%s: %v", expression, err)
		}
	}
	for _, expression := range []string{"['a'].all(x, x > 1)", "dependencies.all(d, d > 1)"} {
		if err := Compile(expression).Err; !strings.Contains(fmt.Sprint(err), "no matching overload") {
			t.Errorf("%s: got %v", expression, err)
		}
	}
}

// BenchmarkSlowShapes times what is written to be slow, at the largest size that is still compiled.
func BenchmarkSlowShapes(b *testing.B) {
	for name, shape := range map[string]func(n int) string{
		"a deep type, often used": func(n int) string {
			return "[1]" + strings.Repeat(".map(x,[[[[[[[[x]]]]]]]])", n) + ".all(x,[" + strings.Repeat("x<x,", 4*n) + "]==[])"
		},
		"a wide type, often used": func(n int) string {
			return "[[[[[1]]]]]" + strings.Repeat(".map(x,{x:x})", n) + ".all(x,x<x)"
		},
		"nested lists": func(n int) string {
			return strings.Repeat(strings.Repeat("[", 28)+strings.Repeat("]", 28)+"<1&&", n) + "true"
		},
		"type variables": func(n int) string { return strings.Repeat("[]+[]==[]&&", n) + "true" },
	} {
		n := 1
		for len(shape(n+1)) <= 2<<10 && !compileReadyExpr(shape(n+1)).TooComplex {
			n += 1 + n/8
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				compileReadyExpr(shape(n))
			}
		})
	}
}

func TestASyntaxErrorIsFoundWithoutExpandingMacros(t *testing.T) {
	if fault := compileReadyExpr("optional.of(1)" + strings.Repeat(".optMap(x,x)", 28) + " +"); !strings.Contains(fault.Fault, "Syntax error") {
		t.Errorf("got %+v", fault)
	}
}

func TestOrdinaryExpressionsAreFarInsideTheLimits(t *testing.T) {
	for _, expression := range []string{
		`dep.metadata.labels['app/version'] == self.metadata.labels['app/version'] &&
			dep.status.conditions.filter(e, e.type == 'Ready').all(e, e.status == 'True') && dep.metadata.generation == dep.status.observedGeneration`,
		`dep.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True') && dep.status.?history[?0].?status.orValue('') == 'deployed'`,
		`(has(dep.status.history) ? dep.status.history : []).exists(h, h.chartVersion.matches('^1[.][0-9]{1,3}[.]') && h.status in ['deployed'])`,
		`['a', 'b'].all(k, dep.metadata.?labels.orValue({})[?k] == self.metadata.?labels.orValue({})[?k])`,
	} {
		if fault := compileReadyExpr(expression); fault.Fault != "" || fault.Weight > maxReadyExprWeight/3 {
			t.Errorf("%s: %+v", expression, fault)
		}
	}
	for _, clause := range []string{
		`object.metadata.?labels.orValue({}).all(k, object.metadata.labels[k] != '')`,
		`object.spec.?postRenderers.orValue([]).all(p, p.?kustomize.images.orValue([]).all(i, i.name.startsWith('a/')))`,
		`dependencies.filter(d, has(d.spec.chart)).map(d, d.spec.chart.spec.chart).all(c, c in {'a': ['b'], 'c': ['d']})`,
		`(has(object.spec.dependsOn) ? object.spec.dependsOn : []).all(d, d.name != object.metadata.labels[d.name])`,
		`object.spec.?chart.spec.version.optMap(v, v.split('.')[0]).orValue('1') != '0'`,
		`object.metadata.name != 'a'`,
	} {
		longest := clause + strings.Repeat(" && "+clause, maxLength/(len(clause)+4)-1)
		if err := Compile(longest).Err; err != nil {
			t.Errorf("%d times %s: %v", strings.Count(longest, clause), clause, err)
		}
	}
}

// BenchmarkHeaviestReadyExpr searches for the slowest readyExpr that is still compiled. It repeats
// random steps for as long as the limits allow. Give it many rounds, as with -benchtime 2000x.
func BenchmarkHeaviestReadyExpr(b *testing.B) {
	steps := strings.Fields(`[E] {E:x} {x:E} {1:E} E.map(x,{x:x}) E.map(x,[x]) E.map(x,F) E.filter(x,F) E.all(x,F) [F].all(x,E) [].all(y,E)
		E.optMap(x,F) E.optFlatMap(x,F) optional.of(E) type(E) E.a E.?a E[0] E[x] E[?0] E+F F+E E==F E<F E&&F F||E (E) -E !E E?F:F F?F:E
		E.value() E.orValue(F) E.or(F) [E,F] [?E] dyn(E) string(E) E.size() F(E) a.b{c:E} E) (E E, E.matches('(a|b){40}') E.format([F]) E%F
		x==E&&y==F E==F&&x[y]==y sets.contains(E,F) E.first() has(E.a)`)
	atoms := strings.Fields(`x y x y 1 [] {} [x] {x:x} {y:y} [[]] dep dep.a dep.?a optional.none() 'a' null nope x[y] 1<1 []==[] true`)
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	var slowest, densest time.Duration
	var slowestText, densestText string
	for b.Loop() {
		var round []string
		for range 1 + random.IntN(3) {
			round = append(round, strings.ReplaceAll(pick(steps), "F", pick(atoms)))
		}
		frame := pick([]string{"E", "[1].all(x,[[1]].all(y,E))", "[].all(x,[].all(y,E))", "[dep.a.value()].all(x,[dep].all(y,E))"})
		candidates := []string{pick(atoms)}
		for i := 0; len(candidates[i]) < 1950; i++ {
			candidates = append(candidates, strings.Replace(round[i%len(round)], "E", candidates[i], 1))
		}
		for n := len(candidates) - 1; n > 0; n = n * 4 / 5 {
			expression := strings.Replace(frame, "E", candidates[n], 1)
			timed := func() (time.Duration, ReadyExpr) {
				start := time.Now()
				fault := compileReadyExpr(expression)
				return time.Since(start), fault
			}
			took, fault := timed()
			for i := 0; i < 3 && (took > slowest || took/time.Duration(fault.Weight) > densest); i++ { // Rule out a pause.
				again, _ := timed()
				took = min(took, again)
			}
			if took > slowest {
				slowest, slowestText = took, expression
			}
			if each := took / time.Duration(fault.Weight); each > densest {
				densest, densestText = each, expression
			}
			if !fault.TooComplex {
				break
			}
		}
	}
	b.Logf("slowest: %v for %.200s\nmost for each unit of weight: %v for %.200s", slowest, slowestText, densest, densestText)
}
