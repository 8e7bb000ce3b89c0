package service_test

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	. "browseragent/testkit"
)

func TestREST(t *testing.T) {
	w := newWorld(t, "MAX_TASKS=1")

	t.Run("a task, its webhook, and its plan", func(t *testing.T) {
		first := w.do(Obj{"task": "Book for Zoë", "webhook": w.site.URL + "/hook"})
		Has(t, first, "status", "completed", "answer", booked, "submits", "1", "usage.inputTokens", "3000")
		Has(t, <-w.hooks, "id", first.Get("id"), "answer", booked)
		Has(t, w.do(Obj{"plan": first.Get("id"), "variables": Obj{"guest_name": "Li"}}), "answer", "Booked for Li, party of Four", "usage.calls", "1")
		Has(t, w.do(Obj{"task": "Fail"}), "status", "failed", "error", "Sold out")
	})

	t.Run("a question blocks no other task", func(t *testing.T) {
		asking := w.do(Obj{"task": "Ask", "secrets": []Obj{{"name": "pin", "value": "731942", "origins": []string{w.site.URL}}}})
		Has(t, asking, "status", "input-required", "question", "Which day?")
		Has(t, w.do(Obj{"task": "Echo meanwhile"}), "answer", "meanwhile")
		Has(t, w.Post("/v1/tasks/"+asking.Get("id")+"/messages", Obj{"text": "Monday 731942"}), "status", "running")
		Has(t, w.Await(asking.Get("id"), "completed"), "answer", "Day: Monday {{pin}}", "messages.0.text", "Which day?", "messages.1.text", "Monday {{pin}}")
	})

	t.Run("the queue, pause, resume and cancel", func(t *testing.T) {
		idle := w.start("Idle")
		w.Await(idle, "running")
		second, third := w.start("Hang on"), w.start("Echo never")
		Has(t, w.Post("/v1/tasks/"+third+"/cancel", nil), "status", "canceled")
		Has(t, w.Get("/v1/tasks/"+second), "status", "queued")
		Contains(t, w.Get("/metrics").Body, `browser_agent_tasks{status="queued"} 1`, `browser_agent_tasks_ended_total{status="canceled"} 1`)
		w.Post("/v1/tasks/"+idle+"/pause", nil)
		w.Await(idle, "paused")
		w.awaitCall(t, "Hang on")
		Has(t, w.Post("/v1/tasks/"+idle+"/resume", nil), "status", "running")
		w.Post("/v1/tasks/"+idle+"/messages", Obj{"text": "stop"})
		Equal(t, w.Call(http.MethodDelete, "/v1/tasks/"+second, nil).Status, 409)
		Has(t, w.Post("/v1/tasks/"+second+"/cancel", nil), "status", "canceled")
		Has(t, w.Await(idle, "completed"), "answer", "Told: stop")
		Eventually(t, "the log's line", func() bool { return strings.Contains(w.Said(), `"msg":"task completed","task":"`+idle+`"`) })
	})

	t.Run("events resume", func(t *testing.T) {
		path := "/v1/tasks/" + w.start("Book") + "/events"
		all := strings.Split(strings.TrimSpace(w.Get(path).Body), "\n\n")
		Contains(t, all[0], `"text":"running"`)
		Contains(t, all[len(all)-1], `"text":"completed"`)
		idOf := func(event string) string { return strings.Fields(event)[1] }
		Equal(t, strings.Split(strings.TrimSpace(w.Get(path, "Last-Event-ID", idOf(all[2])).Body), "\n\n"), all[3:])
		Equal(t, w.Get(path, "Last-Event-ID", idOf(all[len(all)-1])).Body, "")
		Equal(t, w.Get(path, "Last-Event-ID", "99999").Status, 400)
	})

	t.Run("files in and out, and deletion", func(t *testing.T) {
		Has(t, w.do(Obj{"task": "Read a.txt", "files": []Obj{{"name": "a.txt", "base64": "YXBwbGVz"}}}), "answer", "ok: apples")
		Contains(t, w.do(Obj{"task": "Read b.txt", "files": []Obj{{"name": "b.txt", "url": w.site.URL + "/report"}}}).Get("answer"), "figures")
		ended := w.do(Obj{"task": "Download"})
		path := "/v1/tasks/" + ended.Get("id")
		Has(t, w.Get(path+"/files"), "files.0.name", "résumé 1.txt", "files.0.url", ended.Get("files.0"))
		Contains(t, w.Get(ended.Get("files.0")).Body, "figures")
		Equal(t, w.Get(path+"/files/..%2Frun.json").Status, 404)
		Equal(t, w.Call(http.MethodDelete, path, nil).Status, 204)
		Equal(t, w.Get(path).Status, 404)
		_, err := os.Stat(ended.Get("trajectory"))
		Equal(t, os.IsNotExist(err), true)
	})

	t.Run("tasks are apart, and a conversation goes on", func(t *testing.T) {
		visit := func(conversation string) Reply {
			return w.do(Obj{"task": "Visit", "conversation": conversation})
		}
		Has(t, visit("trip"), "answer", "Had /.", "steps", "2")
		Has(t, visit(""), "answer", "Had /.")
		Has(t, visit("other"), "answer", "Had /.")
		Has(t, visit("trip"), "answer", "Had seen=1/2.", "steps", "1")
		Contains(t, w.model.Last(), "You answered: Had /.")
		Contains(t, w.do(Obj{"task": "Read a.txt"}).Get("answer"), "error")
	})

	t.Run("a conversation's tasks run in order, past those that are canceled", func(t *testing.T) {
		queue := func(task string) string {
			return w.Post("/v1/tasks", Obj{"task": task, "conversation": "row"}).Get("id")
		}
		ids := []string{queue("Hang")}
		for _, word := range []string{"ant", "bee", "cat", "dog", "eel"} {
			ids = append(ids, queue("Echo "+word))
		}
		for _, at := range []int{3, 1, 0} {
			Has(t, w.Post("/v1/tasks/"+ids[at]+"/cancel", nil), "status", "canceled")
		}
		w.Await(ids[5], "completed")
		var answered []string
		for _, found := range regexp.MustCompile(`You answered: (\w+)\n`).FindAllStringSubmatch(w.model.Last(), -1) {
			answered = append(answered, found[1])
		}
		Equal(t, answered, []string{"bee", "dog"})
	})

	t.Run("a conversation never loads a form's answer again", func(t *testing.T) {
		w.do(Obj{"task": "Book", "conversation": "table"})
		w.do(Obj{"task": "Echo", "conversation": "table"})
		Contains(t, w.model.Last(), "about:blank")
	})

	t.Run("listing", func(t *testing.T) {
		first := w.Get("/v1/tasks?conversation=trip&limit=1&status=Completed,%20failed")
		Has(t, first, "total", "2", "tasks.0.answer", "Had seen=1/2.", "tasks.1", "")
		Has(t, w.Get("/v1/tasks?conversation=trip&limit=1&cursor="+first.Get("next")), "tasks.0.answer", "Had /.", "next", "")
	})

	t.Run("an idempotency key makes one task", func(t *testing.T) {
		ids := make([]string, 5)
		var sending sync.WaitGroup
		for i := range ids {
			sending.Go(func() { ids[i] = w.Post("/v1/tasks", Obj{"task": "Echo once"}, "Idempotency-Key", "k").Get("id") })
		}
		sending.Wait()
		for _, id := range ids {
			Equal(t, id, w.Await(ids[0], "completed").Get("id"))
		}
		Equal(t, w.Post("/v1/tasks", Obj{"task": "Echo twice"}, "Idempotency-Key", "k").Status, 422)
	})

	t.Run("bad input starts nothing", func(t *testing.T) {
		ended := w.do(Obj{"task": "Echo"}).Get("id")
		before := w.total()
		for _, c := range []struct {
			path   string
			body   any
			status int
			names  string
		}{
			{"", `{"task": `, 400, "cannot be read"},
			{"", "", 400, "empty"},
			{"", Obj{"task": " "}, 400, "the task is empty"},
			{"", Obj{"task": "Buy", "aprove": true}, 400, "aprove"},
			{"", Obj{"task": "Buy", "maxSteps": "many"}, 400, "maxSteps cannot"},
			{"", Obj{"task": "Buy", "profile": true}, 400, "CHROME_USER_DATA_DIR"},
			{"", Obj{"task": "Buy", "webhook": "http://127.0.0.2/"}, 400, "ALLOW_PRIVATE_HOSTS"},
			{"", Obj{"task": "Buy", "files": []Obj{{"name": "../a", "base64": "YQ=="}}}, 400, "plain name"},
			{"", Obj{"plan": "nothing"}, 400, "plan"},
			{"", Obj{"task": strings.Repeat("a", 200_001)}, 400, "at most 200000"},
			{"", `{"task": "Buy", "schema": ` + strings.Repeat(`{"items":`, 5000) + "{}" + strings.Repeat("}", 5001), 400, "nesting"},
			{"/nothing/messages", Obj{"text": "hello"}, 404, "no such task"},
			{"/" + ended + "/messages", Obj{"text": "hello"}, 409, "ended"},
			{"/" + ended + "/messages", Obj{"text": ""}, 400, "no text"},
		} {
			reply := w.Post("/v1/tasks"+c.path, c.body)
			Equal(t, reply.Status, c.status)
			Contains(t, reply.Get("error.message"), c.names)
		}
		Equal(t, w.total(), before)
		Has(t, w.Post("/v1/tasks", "\ufeff{\"task\": \"Echo saved\",\r\n\"wait\": true}\r\n"), "answer", "saved")
	})

	t.Run("the OpenAPI document is valid, and the replies fit it", func(t *testing.T) {
		Has(t, w.client(t, "openapi.py"), "checked", w.total())
	})
}
