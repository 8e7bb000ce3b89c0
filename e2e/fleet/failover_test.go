package fleet_test

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "browseragent/testkit"
)

// patience is for what takes seconds on an idle machine.
const patience = time.Minute

// One worker dies as its order is taken. Another is cut off just as the model tells it to order, and comes back when its task has been given away.
func TestALostWorkersTaskGoesOnAndOrdersOnce(t *testing.T) {
	t.Parallel()
	shop := NewShop(t)
	shop.OnOrder(func(r *http.Request) { <-r.Context().Done() })
	var deciding atomic.Bool
	cutOff := make(chan struct{})
	goOn := sync.OnceFunc(func() { close(cutOff) })
	defer goOn()
	model := NewModel(t, func(p Prompt) any {
		reply := shop.Shopper(p)
		if strings.Contains(p.Text, "Order blindly") && p.Shows("Reference") && !deciding.Swap(true) {
			<-cutOff
		}
		return reply
	})
	f := newFleet(t, loopback{t}, 1, withJetStream, append(model.Env(), "MAX_TASKS=1")...)
	door, stray := f.door(), f.worker()
	unsent := door.begin(shop.Order("blindly", "b", "script"))
	Within(t, patience, "the checkout", deciding.Load)
	// The order comes last, because a worker does not wait for ever for the shop's answer.
	dying := f.worker()
	sent := door.begin(shop.Order("carefully", "a", "form"))
	Within(t, patience, "the order", func() bool { return shop.Count("a") == 1 })
	Must(t, dying.Kill())
	shop.OnOrder(func(*http.Request) {})
	heir := f.worker("MAX_TASKS=2")

	mend := f.net.cut(stray.machine, f.servers)
	goOn()
	Within(t, patience, "the takeover", func() bool { return heir.ran(sent) && heir.ran(unsent) })
	mend()
	Within(t, patience, "the stray run's end", func() bool { return strings.Contains(stray.Said(), "task suspended") })
	Within(t, patience, "both ends", func() bool { return door.Get("/v1/tasks?status=completed").Get("total") == "2" })
	Equal(t, shop.Count("a"), 1)
	Equal(t, shop.Count("b"), 1)
	Lacks(t, stray.Said(), "task completed")

	heir.Stop()
	Has(t, door.do(shop.Order("blindly", "c", "form")), "status", "completed")
}
