package fleet_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	. "browseragent/testkit"
)

// booking is a fleet of three servers whose model takes some time for each of a booking's three calls.
func booking(b *testing.B, thinking time.Duration) *fleet {
	site := NewSite(b, BookingPages)
	return newFleet(b, loopback{b}, 3, withJetStream, NewModel(b, func(p Prompt) any {
		time.Sleep(thinking)
		return Booker(site)(p)
	}).Env()...)
}

func book(b *testing.B, door *node, count int) {
	var waiting sync.WaitGroup
	for range count {
		waiting.Go(func() { Has(b, door.do(Obj{"task": "Book"}), "status", "completed") })
	}
	waiting.Wait()
}

// The same 24 bookings are done by one worker and by three, each with two places.
func BenchmarkThroughput(b *testing.B) {
	const tasks = 24
	f := booking(b, 6*time.Second) // with less, six tasks in step wait for two cores
	door, rates := f.door(), map[int]float64{}
	for workers := 1; workers <= 3; workers++ {
		if f.worker("MAX_TASKS=2"); workers != 2 {
			began := time.Now()
			book(b, door, tasks)
			rates[workers] = tasks / time.Since(began).Minutes()
			b.ReportMetric(rates[workers], fmt.Sprintf("tasks/min-of-%d", workers))
		}
	}
	b.ReportMetric(rates[3]/rates[1], "times")
}

// From the loss of a worker to its task's next model call on another.
func BenchmarkTakeover(b *testing.B) {
	for _, fault := range []string{"killed", "frozen", "cut off", "terminated"} {
		b.Run(fault, func(b *testing.B) {
			site, model := errands(b)
			f := newFleet(b, loopback{b}, 3, withJetStream, append(model.Env(), "DRAIN_TIMEOUT=0s")...)
			door, worker, longest := f.door(), f.worker(), time.Duration(0)
			for b.Loop() {
				b.StopTimer()
				model.Forget()
				id := door.begin(Obj{"task": "Hang", "startUrl": site.URL})
				Eventually(b, "the first call", func() bool { return len(model.Prompts()) == 1 })
				heir := f.worker()
				b.StartTimer()
				began := time.Now()
				if signal, ok := map[string]os.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP, "terminated": syscall.SIGTERM}[fault]; ok {
					Must(b, worker.Signal(signal))
				} else {
					f.net.cut(worker.machine, f.servers)
				}
				Eventually(b, "the next call", func() bool { return len(model.Prompts()) == 2 })
				longest = max(longest, time.Since(began))
				door.Post("/v1/tasks/"+id+"/cancel", nil)
				_ = worker.Kill() // it may have ended
				worker = heir
			}
			b.ReportMetric(longest.Seconds(), "s-at-most")
		})
	}
}

// cpuMs is what some processes have used, with their children that have ended.
func cpuMs(pids ...string) (total float64) {
	for _, pid := range pids {
		stat, _ := os.ReadFile("/proc/" + pid + "/stat")
		if _, rest, ok := strings.Cut(string(stat), ") "); ok {
			for _, field := range strings.Fields(rest)[11:15] {
				ticks, _ := strconv.ParseFloat(field, 64)
				total += 10 * ticks
			}
		}
	}
	return total
}

// What a booking costs each part of a fleet, while one worker runs 16 at a time.
func BenchmarkCost(b *testing.B) {
	const places, tasks = 16, 48
	f := booking(b, 5*time.Second)
	door, worker := f.door(), f.worker(fmt.Sprint("MAX_TASKS=", places))
	book(b, door, 1)
	workerPids := func() []string { return append(worker.user.Browsers(), fmt.Sprint(worker.Pid)) }
	var serverPids []string
	for _, s := range f.servers {
		serverPids = append(serverPids, fmt.Sprint(s.Pid))
	}
	totals := func() map[string]float64 {
		all := map[string]float64{"worker-ms/task": cpuMs(workerPids()...), "door-ms/task": cpuMs(fmt.Sprint(door.Pid)), "servers-ms/task": cpuMs(serverPids...)}
		for _, name := range []string{"queue", "log", "KV_tasks", "OBJ_jobs", "OBJ_runs"} {
			state := f.stream(name).State
			all["stored-kB/task"] += float64(state.Bytes) / 1000
			all["writes/task"] += float64(state.LastSeq)
		}
		return all
	}
	idle, before, busiest, done := MemoryMB(workerPids()...), totals(), 0.0, make(chan struct{})
	go func() {
		defer close(done)
		book(b, door, tasks)
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		case <-time.After(3 * time.Second):
			busiest = max(busiest, MemoryMB(workerPids()...))
		}
	}
	for name, total := range totals() {
		b.ReportMetric((total-before[name])/tasks, name)
	}
	b.ReportMetric(idle, "idle-worker-MB")
	b.ReportMetric((busiest-idle)/places, "MB/place")
	b.ReportMetric(MemoryMB(serverPids...)/3, "MB/server")
	b.ReportMetric(MemoryMB(fmt.Sprint(door.Pid)), "door-MB")
}
