package fleet_test

import (
	"encoding/hex"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"

	. "browseragent/testkit"
)

var (
	taskWord    = regexp.MustCompile(`<task>\n(\w+)`)
	userMessage = regexp.MustCompile(`<user_message>\n(.*)\n</user_message>`)
	heading     = regexp.MustCompile(`heading 1 "(.*)"`)
	// The report needs two parts in the store.
	report = strings.Repeat("figures ", 300_000)
)

// errands is a site, and the settings for a model that does there what a task's first word says.
func errands(t testing.TB) (*Site, *Model) {
	site := NewSite(t, BookingPages)
	site.Set("/visit", `<h1 id=h></h1><script>h.textContent = "Had " + document.cookie + "."; document.cookie = "seen=1"</script>`)
	site.Set("/files", `<a href=/report download="résumé 1.txt">Report</a>`)
	site.Set("/report", report)
	site.Set("/code", `<h1 id=h>Code</h1><input autofocus oninput="h.textContent = value">`)
	return site, NewModel(t, func(p Prompt) any {
		word, told := taskWord.FindStringSubmatch(p.Text)[1], userMessage.FindStringSubmatch(p.Text)
		switch {
		case word == "Book":
			return Booker(site)(p)
		case word == "Hang":
			<-p.Context.Done()
		case word == "Download" && !strings.Contains(p.Text, "Downloaded"):
			return Click(p.UID("Report"))
		case word != "Look" && told == nil:
			return Obj{"action": "ask_user", "question": "Which day?"}
		case word == "Download" && !strings.Contains(p.Text, "apples"):
			return Obj{"action": "read_file", "name": "a.txt"}
		case word == "Download":
			return Done(fmt.Sprint(told[1], " ", strings.Contains(p.Text, "apples")))
		case heading.MatchString(p.Page):
			return Done(heading.FindStringSubmatch(p.Page)[1])
		}
		return Done("nothing")
	})
}

// watch opens a task's live view. It returns the messages, with "frame" for each picture.
func watch(t *testing.T, door *node, id string) (send func(string), await func(string) Reply) {
	socket, _, err := websocket.Dial(t.Context(), door.URL+"/v1/live?task="+id, &websocket.DialOptions{Subprotocols: []string{"browser-agent", "key." + hex.EncodeToString([]byte(Key))}}) //nolint:bodyclose // the library does
	Must(t, err)
	t.Cleanup(func() { _ = socket.CloseNow() })
	socket.SetReadLimit(-1)
	send = func(order string) { Must(t, socket.Write(t.Context(), websocket.MessageText, []byte(order))) }
	// Like a browser, it reads all the time. Only a reader answers pings, and a socket that does not is closed.
	messages, ended := make(chan string, 10_000), error(nil)
	go func() {
		defer close(messages)
		for {
			kind, message, err := socket.Read(t.Context())
			if ended = err; err != nil {
				return
			} else if kind == websocket.MessageBinary && strings.HasPrefix(string(message), "\xff\xd8") {
				message = []byte("frame")
			}
			messages <- string(message)
		}
	}()
	return send, func(part string) Reply {
		for limit := time.After(patience); ; {
			select {
			case <-limit:
				t.Fatalf("never came: %s", part)
			case message, open := <-messages:
				if !open {
					t.Fatalf("never came: %s: %v", part, ended)
				} else if message == "frame" {
					send(`{"do": "drawn"}`)
				}
				if strings.Contains(message, part) {
					return Reply{Body: message}
				}
			}
		}
	}
}

func TestAnyNodeTakesAnyRequest(t *testing.T) {
	t.Parallel()
	site, model := errands(t)
	hooks := make(chan string, 10)
	site.Mux.HandleFunc("/hook", func(_ http.ResponseWriter, r *http.Request) { hooks <- r.URL.RawQuery })
	f := newFleet(t, loopback{t}, 1, withJetStream, append(model.Env(), "MAX_TASKS=1", "CONSOLE_URL=https://agent.example.com")...)
	front, back := f.door(), f.door()

	// Until there is a worker, tasks wait.
	ids := make([]string, 6)
	var sending sync.WaitGroup
	for i := range ids {
		sending.Go(func() {
			ids[i] = []*node{front, back}[i%2].Post("/v1/tasks", Obj{"task": "Book", "webhook": site.URL + "/hook?booked"}, "Idempotency-Key", "k").Get("id")
		})
	}
	sending.Wait()
	booking, unwanted := ids[0], front.begin(Obj{"task": "Hang", "webhook": site.URL + "/hook?canceled"})
	Equal(t, strings.Join(ids, ""), strings.Repeat(booking, len(ids)))
	Contains(t, back.Get("/metrics").Body, "browser_agent_queue_depth 2\n", "browser_agent_places 0\n")
	Has(t, back.Post("/v1/tasks/"+unwanted+"/cancel", nil), "status", "canceled")
	Equal(t, <-hooks, "canceled")
	Contains(t, front.Post("/v1/tasks", Obj{"task": "Book", "profile": true}).Body, "stays with one node")

	first := f.worker()
	Contains(t, first.Get("/v1/tasks").Body, "ROLE=worker")
	Contains(t, back.Get("/v1/tasks/"+booking+"/events").Body, "Reserve", `"text":"completed"`)
	Equal(t, <-hooks, "booked")
	Has(t, front.Get("/v1/tasks"), "total", "2", "tasks.1.answer", "Booked for Zoë, party of Four")

	// All that the first worker holds must outlast it.
	Has(t, front.do(Obj{"task": "Look", "startUrl": site.URL + "/visit", "conversation": "trip"}), "answer", "Had .")
	download := front.do(Obj{"task": "Download", "startUrl": site.URL + "/files", "files": []Obj{{"name": "a.txt", "base64": "YXBwbGVz"}}}).Get("id")
	asking := front.do(Obj{"task": "Ask", "startUrl": site.URL + "/code", "conversation": "code"}).Get("id")
	next := back.begin(Obj{"task": "Look", "conversation": "code"})
	send, await := watch(t, back, asking)
	await("/code")
	await("frame")

	// A full worker leaves the queue to others.
	hanging := front.begin(Obj{"task": "Hang"})
	back.Await(hanging, "running")
	waiting := front.begin(Obj{"task": "Look"})
	second := f.worker("MAX_TASKS=2")
	back.Await(waiting, "completed")
	Equal(t, second.ran(waiting), true)
	Has(t, front.Get("/v1/tasks/"+next), "status", "queued")

	Equal(t, first.Stop().Code, 0)
	Must(t, os.RemoveAll(first.user.DataDir))
	Eventually(t, "the hand-over", func() bool { return second.ran(hanging) && second.ran(asking) && second.ran(download) })
	Has(t, back.Post("/v1/tasks/"+hanging+"/cancel", nil), "status", "canceled")
	Has(t, back.do(Obj{"task": "Look", "conversation": "trip"}), "answer", "Had seen=1.")
	Has(t, back.do(Obj{"plan": booking, "variables": Obj{"guest_name": "Li"}}), "answer", "Booked for Li, party of Four")

	// The live view has followed its task.
	await(`"tabs":[]`)
	typing := fmt.Sprintf(`{"do": "gesture", "tab": %q, "gesture": {"type": "text", "text": "731942"}}`, await("/code").Get("shown"))
	send(typing)
	await("take over first")
	front.Post("/v1/tasks/"+asking+"/takeover", nil)
	send(strings.Replace(typing, `"type": "text"`, `"type": "mousePressed", "x": 0.05, "y": 0.125, "button": "left", "clicks": 1`, 1))
	send(typing)
	send(`{"do": "nothing", "tab": "none"}`)
	await(`"error"`)
	front.Post("/v1/tasks/"+asking+"/resume", nil)
	back.Post("/v1/tasks/"+asking+"/messages", Obj{"text": "done"})
	Has(t, front.Await(asking, "completed"), "answer", "731942")
	Has(t, front.Await(next, "completed"), "answer", "Code")

	back.Post("/v1/tasks/"+download+"/messages", Obj{"text": "Monday"})
	ended, path := front.Await(download, "completed"), "/v1/tasks/"+download
	Has(t, ended, "answer", "Monday true")
	second.Stop()
	Equal(t, back.Get(ended.Get("files.0")).Body == "<!doctype html>"+report, true)
	Contains(t, front.Post("/", Obj{"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": Obj{"id": download}}).Body, `"raw":"PCFkb2N0eXBl`)
	Contains(t, back.Get(path+"/trajectory").Body, "turn_0000/screenshot.png", "turn_0003/screenshot.png", `"completed"`)
	Contains(t, front.Get(path+"/trajectory/file?name=turn_0000/screenshot.png").Body, "PNG")
	Contains(t, front.Get(path+"/export").Body, "turn_0000/screenshot.png")
	Equal(t, len(hooks), 0)
	runs, err := f.jetStream().ObjectStore(t.Context(), "runs")
	Must(t, err)
	_, err = runs.GetBytes(t.Context(), download+"/0/0") // which checks the digest
	Must(t, err)
	Must(t, filepath.WalkDir(f.servers[0].dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		Lacks(t, string(data), "figures figures", "YXBwbGVz")
		return err
	}))

	Equal(t, front.Call(http.MethodDelete, path, nil).Status, 204)
	Equal(t, back.Get(path+"/trajectory").Status, 404)
	f.door("KEEP_DAYS=0.0000001")
	Eventually(t, "the removal", func() bool { return back.Get("/v1/tasks").Get("total") == "0" })
	for _, name := range []string{"OBJ_runs", "OBJ_jobs", "OBJ_conversations", "log", "queue"} {
		Equal(t, fmt.Sprint(name, f.stream(name).State.Msgs), name+"0")
	}
}

func TestARetryAtAnotherDoorKeepsItsTask(t *testing.T) {
	t.Parallel()
	f := newFleet(t, loopback{t}, 1, withJetStream)
	front, back := f.door(), f.door()
	// A stream's caller has no grace, so the task is canceled as soon as nobody attends.
	try := func(door *node, count string) *http.Response {
		response, err := http.DefaultClient.Do(door.Request(http.MethodPost, "/v1/chat/completions",
			Obj{"model": "browser-agent", "stream": true, "messages": []Obj{{"role": "user", "content": "Book"}}}, "X-Stainless-Retry-Count", count))
		Must(t, err)
		return response
	}
	first, second := try(front, "0"), try(back, "1")
	id := first.Header.Get("X-Task-Id")
	Equal(t, second.Header.Get("X-Task-Id"), id)
	time.Sleep(time.Second)
	first.Body.Close()
	time.Sleep(time.Second)
	Has(t, front.Get("/v1/tasks/"+id), "status", "queued")
	second.Body.Close()
	front.Await(id, "canceled")
}

func TestADoorThatStopsStillAnswersThoseWhoWait(t *testing.T) {
	t.Parallel()
	f := newFleet(t, loopback{t}, 1, withJetStream)
	front, back := f.door("DRAIN_TIMEOUT=1m"), f.door()
	reply := make(chan Reply, 1)
	go func() { reply <- front.do(Obj{"task": "Book"}) }()
	Eventually(t, "the task", func() bool { return strings.Contains(front.Said(), "task queued") })
	id := back.Get("/v1/tasks").Get("tasks.0.id")
	Must(t, front.Signal(syscall.SIGTERM))
	Eventually(t, "a refusal", func() bool { return front.Post("/v1/tasks", Obj{"task": "Late"}).Status == 503 })
	time.Sleep(300 * time.Millisecond)
	back.Post("/v1/tasks/"+id+"/cancel", nil)
	Has(t, <-reply, "status", "canceled")
	Equal(t, front.Wait().Code, 0)
}
