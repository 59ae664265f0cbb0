package memo

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestWhatAMemoKeeps(t *testing.T) {
	for name, c := range map[string]struct {
		keySize, others int
		kept            bool
	}{
		"a key":                       {8, 10, true},
		"the longest key":             {maxKeySize, 0, true},
		"a key that is too long":      {maxKeySize + 1, 0, false},
		"as many keys as fit":         {8, maxEntries - 1, true},
		"one key more":                {8, maxEntries, false},
		"as many bytes as fit":        {maxKeySize, maxKeyBytes/maxKeySize - 1, true},
		"the bytes of one key beyond": {maxKeySize, maxKeyBytes / maxKeySize, false},
	} {
		calls := 0
		m := New(func(key string) int { calls++; return len(key) })
		key := func(i int) string { return fmt.Sprintf("%0*d", c.keySize, i) }
		for i := range 1 + c.others {
			m.Get(key(i))
		}
		calls = 0
		if got := m.Get(key(0)); got != c.keySize || (calls == 0) != c.kept {
			t.Errorf("%s: got %d after %d more calls", name, got, calls)
		}
	}
}

func TestAMemoKeepsNil(t *testing.T) {
	calls := 0
	m := New(func(string) error { calls++; return nil })
	if err := errors.Join(m.Get("a"), m.Get("a")); err != nil || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestAMemoCountsItsBytesUnderConcurrentUse(t *testing.T) {
	const keySize = 1 << 10
	m := New(strings.ToUpper)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for i := range 1000 {
				if key := fmt.Sprintf("k%0*d", keySize-1, i%300); m.Get(key) != "K"+key[1:] {
					t.Errorf("key %d got another's result", i%300)
				}
			}
		})
	}
	group.Wait()
	if kept := m.results.Len() * keySize; kept != m.keyBytes || kept != maxKeyBytes {
		t.Errorf("it keeps %d bytes and counts %d, want %d", kept, m.keyBytes, maxKeyBytes)
	}
}

func TestCallersOfOneKeyShareOneCall(t *testing.T) {
	var once Once[string, int]
	var table Table[string, int]
	var room Room
	room.Size = 1 << 20
	for name, get := range map[string]func(key string, compute func() int) int{
		"Table": func(key string, compute func() int) int { return table.Get(&room, key, 0, compute) },
		"Once": func(key string, compute func() int) int {
			result, _ := once.Get(key, func() (int, error) { return compute(), nil })
			return result
		},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int64
			var group sync.WaitGroup
			started, finish := make(chan struct{}, 8), make(chan struct{})
			for range cap(started) {
				group.Go(func() {
					if got := get("slow", func() int { calls.Add(1); started <- struct{}{}; <-finish; return 1 }); got != 1 {
						t.Errorf("got %d", got)
					}
				})
			}
			<-started
			// Neither the slow call nor its own keeps it waiting.
			got := get("outer", func() int { return 1 + get("inner", func() int { return 1 }) })
			close(finish)
			if group.Wait(); calls.Load() != 1 || got != 2 {
				t.Errorf("the slow key took %d calls, and another got %d", calls.Load(), got)
			}
		})
	}
}

func TestOnceKeepsAnError(t *testing.T) {
	var once Once[string, int]
	first := errors.New("first")
	for _, failure := range []error{first, nil} {
		if _, err := once.Get("a", func() (int, error) { return 0, failure }); !errors.Is(err, first) {
			t.Errorf("got %v", err)
		}
	}
}

func TestATableKeepsWhatItHasRoomFor(t *testing.T) {
	var table Table[string, string]
	var room Room
	want := func(key string, size int, kept bool) {
		t.Helper()
		calls := 0
		for range 2 {
			if got := table.Get(&room, key, size, func() string { calls++; return key }); got != key {
				t.Errorf("%s got %s", key, got)
			}
		}
		if (calls < 2) != kept {
			t.Errorf("%s took %d calls", key, calls)
		}
	}
	room.Size = 10 << 10
	want("first", 6<<10, true)
	want("more than is left", 6<<10, false)
	want("once the room is used up", 0, false)
	want("first", 6<<10, true)
}

func TestConcurrentTakersGetJustTheRoomThatThereIs(t *testing.T) {
	var room Room
	room.Size = 1005
	var taken atomic.Int64
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 100 {
				if room.Take(10) {
					taken.Add(10)
				}
			}
		})
	}
	if group.Wait(); taken.Load() != 1000 {
		t.Errorf("they took %d bytes of 1005", taken.Load())
	}
}
