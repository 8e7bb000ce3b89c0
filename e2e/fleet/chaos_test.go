package fleet_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	. "browseragent/testkit"
)

var (
	chaosTasks = flag.Int("chaos-tasks", 0, "orders to place in network namespaces, which needs root")
	chaosSeed  = flag.Uint64("chaos-seed", 1, "decides when the faults come, and whom they hit")
)

// trial is three servers and three nodes that place orders while faults hit them.
type trial struct {
	*fleet
	shop   *Shop
	model  *Model
	random *rand.Rand
	faults map[string]int

	mu       sync.Mutex
	nodes    []*node
	services []*Service // of every life of the nodes
	ids      map[string]string
	refusals int
	ordering sync.WaitGroup
	orders   int
}

func newTrial(t *testing.T, on network) *trial {
	c := &trial{shop: NewShop(t), random: rand.New(rand.NewPCG(*chaosSeed, 0)), faults: map[string]int{}, ids: map[string]string{}}
	// Slow replies widen the moments in which a fault does the most harm.
	c.shop.OnOrder(func(*http.Request) { time.Sleep(300 * time.Millisecond) })
	c.model = NewModel(t, func(p Prompt) any {
		time.Sleep(200 * time.Millisecond)
		return c.shop.Shopper(p)
	})
	c.shop.URL, c.model.URL = on.expose(c.shop.URL), on.expose(c.model.URL)
	c.fleet = newFleet(t, on, 3, withJetStream, append(c.model.Env(), "MAX_TASKS=2", "ALLOW_PRIVATE_HOSTS=127.0.0.1,"+hub)...)
	for range 3 {
		c.nodes = append(c.nodes, c.node())
		c.services = append(c.services, c.nodes[len(c.nodes)-1].Service)
	}
	t.Cleanup(func() {
		for i, service := range c.services {
			if t.Failed() {
				t.Logf("life %d:\n%s", i, service.Said())
			}
		}
	})
	return c
}

func (c *trial) anyDoor() *Service {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.nodes[rand.IntN(len(c.nodes))].Service
}

// order sends tasks in the background, each again with its key until some door accepts it.
func (c *trial) order(count int) {
	for range count {
		ref, task := fmt.Sprint("ref", c.orders), c.shop.Order([]string{"carefully", "blindly"}[c.orders%2], fmt.Sprint("ref", c.orders), Checkouts[c.orders%3])
		c.orders++
		// The shop's cookie must follow the task from worker to worker.
		delete(task, "startUrl")
		task["storageState"] = Obj{"cookies": []Obj{{"name": "visitor", "value": "1", "domain": strings.Split(c.shop.URL, ":")[1][2:], "path": "/", "expires": -1}}}
		c.ordering.Go(func() {
			for ; c.t.Context().Err() == nil; time.Sleep(200 * time.Millisecond) {
				reply := c.anyDoor().Post("/v1/tasks", task, "Idempotency-Key", ref)
				c.mu.Lock()
				if reply.Status == 202 {
					c.ids[ref] = reply.Get("id")
				} else if c.refusals++; reply.Status != 0 && reply.Status != 503 {
					c.t.Errorf("%s: %+v", ref, reply)
				}
				if c.mu.Unlock(); reply.Status == 202 {
					return
				}
			}
		})
	}
}

// hit does a fault to a server or a node, and returns its repair.
func (c *trial) hit(fault string, index int) (repair func()) {
	c.faults[fault]++
	s, n := c.servers[index], c.nodes[index%len(c.nodes)]
	restart := func() {
		n.Wait()
		c.awaitQuorum()
		service := n.user.Serve(n.enter...)
		c.mu.Lock()
		defer c.mu.Unlock()
		n.Service, c.services = service, append(c.services, service)
	}
	freeze := func(p *Process) func() {
		Must(c.t, p.Signal(syscall.SIGSTOP))
		thaw := func() { _ = p.Signal(syscall.SIGCONT) } // it may have ended
		c.t.Cleanup(thaw)
		return thaw
	}
	switch fault {
	case "server killed":
		Must(c.t, s.Kill())
		return func() { s.Wait(); s.start(c.t) }
	case "server frozen":
		return freeze(s.Process)
	case "server cut off":
		return c.net.cut(s.machine, c.servers)
	case "worker killed":
		Must(c.t, n.Kill())
		return restart
	case "worker upgraded":
		Must(c.t, n.Signal(syscall.SIGTERM))
		return restart
	case "worker frozen":
		return freeze(n.Process)
	}
	return c.net.cut(n.machine, c.servers)
}

func (c *trial) awaitQuorum() {
	Within(c.t, 2*patience, "a quorum", func() bool { return c.anyDoor().Get("/v1/tasks?limit=1").Status == 200 })
}

// awaitCalls waits until the model has been asked some more times, so that a slow machine gets as far as a fast one.
func (c *trial) awaitCalls(count int) {
	c.model.Forget()
	Within(c.t, 2*patience, "progress", func() bool {
		return len(c.model.Prompts()) >= count || c.orders == *chaosTasks && c.anyDoor().Get("/v1/tasks?status=queued,running").Get("total") == "0"
	})
}

// finish answers each question as a user who looks at the shop would, and checks that every task has placed one order.
func (c *trial) finish() {
	c.ordering.Wait()
	outcomes, asked := map[string]int{}, map[string]bool{}
	for ref, id := range c.ids {
		var task Reply
		Within(c.t, 3*patience, "the end of "+id, func() bool {
			door := c.anyDoor()
			if task = door.Get("/v1/tasks/" + id); task.Get("status") == "input-required" {
				asked[id] = true
				door.Post("/v1/tasks/"+id+"/messages", Obj{"text": []string{"yes", "no"}[min(1, c.shop.Count(ref))]})
			}
			return task.Get("status") == "completed" || task.Get("status") == "failed"
		})
		outcomes[fmt.Sprintf("%s, asked %t", task.Get("status"), asked[id])]++
		events := c.anyDoor().Get("/v1/tasks/" + id + "/events").Body
		if c.shop.Count(ref) != 1 || task.Get("status") == "failed" && task.Get("error") != "refused" {
			c.t.Errorf("%d orders for %s%s", c.shop.Count(ref), task.Body, events)
		}
		Contains(c.t, events, `"text":"`+task.Get("status"))
		Has(c.t, c.anyDoor().Get("/v1/tasks/"+id+"/trajectory"), "run.status", task.Get("status"))
	}
	for ref := range c.ids {
		Equal(c.t, fmt.Sprint(ref, ": ", c.shop.Count(ref)), ref+": 1")
	}
	Has(c.t, c.anyDoor().Get("/v1/tasks"), "total", fmt.Sprint(c.orders))
	var logs strings.Builder
	for _, service := range c.services {
		logs.WriteString(service.Said())
	}
	reasons := map[string]int{}
	for _, found := range regexp.MustCompile(`"task suspended".*"reason":"([^"(]*)`).FindAllStringSubmatch(logs.String(), -1) {
		reasons[found[1]]++
	}
	c.t.Logf("%d tasks: %v\nafter %v\n%d tries were refused or broke off, %d runs resumed; suspended: %v", c.orders, outcomes, c.faults, c.refusals, strings.Count(logs.String(), `"task resumed"`), reasons)
}

func TestOrdersSurviveFaultsOnLoopback(t *testing.T) {
	t.Parallel()
	c := newTrial(t, loopback{t})
	for _, name := range []string{"queue", "log", "KV_tasks", "KV_keys", "OBJ_jobs", "OBJ_conversations", "OBJ_runs"} {
		Equal(t, c.stream(name).Config.Replicas, 3)
	}
	c.order(5)
	c.awaitCalls(8)
	leader := int(c.stream("KV_tasks").Cluster.Leader[1] - '0')
	c.hit("worker killed", 0)
	c.nodes = c.nodes[1:]
	c.hit("server killed", leader)
	thaw := c.hit("worker frozen", 0)
	time.Sleep(8 * time.Second)
	thaw()
	c.order(1)
	c.finish()
}

func TestWithoutAQuorumTasksAreRefused(t *testing.T) {
	t.Parallel()
	f := newFleet(t, loopback{t}, 3, withJetStream)
	door := f.door()
	accepted := door.begin(Obj{"task": "Book"})
	for _, s := range f.servers[1:] {
		Must(t, s.Kill())
		s.Wait()
	}
	refusal := door.Post("/v1/tasks", Obj{"task": "Book again"})
	Equal(t, refusal.Status, 503)
	Contains(t, refusal.Get("error.message"), "does not answer")
	f.servers[1].start(t)
	Within(t, patience, "a quorum", func() bool { return door.Get("/v1/tasks").Status == 200 })
	Has(t, door.Get("/v1/tasks"), "total", "1", "tasks.0.id", accepted)
}

func TestOrdersSurviveFaultsInNamespaces(t *testing.T) {
	if *chaosTasks == 0 {
		t.Skip("give -chaos-tasks")
	}
	on := inNamespaces(t)
	if on == nil {
		return
	}
	c := newTrial(t, on)
	ofServers, ofWorkers := []string{"server killed", "server frozen", "server cut off"}, []string{"worker killed", "worker frozen", "worker cut off", "worker upgraded"}
	// The faults go on until the last task has left the queue, however slow the machine is.
	queued := func() int {
		total, _ := strconv.Atoi(c.anyDoor().Get("/v1/tasks?status=queued").Get("total"))
		return total
	}
	for round := 0; c.orders < *chaosTasks || queued() > 0; round++ {
		c.order(min(10-queued()/2, *chaosTasks-c.orders))
		c.awaitCalls(1 + c.random.IntN(8))
		time.Sleep(time.Duration(c.random.IntN(600)) * time.Millisecond)
		var repairs []func()
		first := c.random.IntN(3)
		if round%3 != 0 {
			repairs = append(repairs, c.hit(ofServers[c.random.IntN(3)], first))
		}
		if round%9 == 8 {
			c.faults["quorum lost"]++
			repairs = append(repairs, c.hit(ofServers[c.random.IntN(2)], (first+1)%3))
		}
		if round%3 != 1 {
			repairs = append(repairs, c.hit(ofWorkers[c.random.IntN(4)], c.random.IntN(3)))
		}
		c.order(min(3, *chaosTasks-c.orders))
		time.Sleep(time.Duration(4000+c.random.IntN(12000)) * time.Millisecond)
		for _, repair := range repairs {
			repair()
		}
		c.awaitQuorum()
	}
	c.finish()
}
