package task

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestClosingWaitsOnlyForErrandsThatHadBegun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var e errands
		began, late := time.Now(), make(chan struct{})
		e.start(func() { time.Sleep(2 * time.Second) })
		time.AfterFunc(time.Second, func() {
			e.start(func() {
				time.Sleep(time.Hour)
				close(late)
			})
		})
		if e.finish(); time.Since(began) != 2*time.Second {
			t.Errorf("it waited for %v", time.Since(began))
		}
		<-late
	})
}
