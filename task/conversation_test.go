package task

import (
	"slices"
	"testing"
)

// A ticket that comes back late must not wait behind those that wait for it.
func TestOnlyTheFirstOfARowIsWoken(t *testing.T) {
	r := rows{seats: map[string][]*seat{}}
	firsts, leaves := map[uint64]<-chan struct{}{}, map[uint64]func(){}
	join := func(conversation string, number uint64) {
		firsts[number], leaves[number] = r.join(conversation, number)
	}
	expect := func(want ...uint64) {
		t.Helper()
		var woken []uint64
		for number, first := range firsts {
			select {
			case <-first:
				woken = append(woken, number)
			default:
			}
		}
		if slices.Sort(woken); !slices.Equal(woken, want) {
			t.Fatalf("woken: %v, want %v", woken, want)
		}
	}
	join("a", 3)
	join("a", 7)
	join("a", 5)
	join("b", 9)
	expect(3, 9)
	join("a", 2)
	expect(2, 3, 9)
	leaves[2]()
	leaves[3]()
	expect(2, 3, 5, 9)
	for _, number := range []uint64{5, 7, 9} {
		leaves[number]()
	}
	if len(r.seats) > 0 {
		t.Errorf("rows are left: %v", r.seats)
	}
}
