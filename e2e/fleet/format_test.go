package fleet_test

import (
	"strings"
	"testing"

	. "browseragent/testkit"
)

// Nodes of the release before may still be working on a store of format 1, and look for a request only among the objects.
func TestAStoreKeepsItsFormatAndNoRequestOutlastsItsTask(t *testing.T) {
	t.Parallel()
	f := newFleet(t, loopback{t}, 1, withJetStream)
	f.door()
	tasks, err := f.jetStream().KeyValue(t.Context(), "tasks")
	Must(t, err)
	stored := func(key string) string {
		entry, err := tasks.Get(t.Context(), key)
		Must(t, err)
		return string(entry.Value())
	}
	Equal(t, stored("format"), "2")
	secrets := []Obj{{"name": "pin", "value": "open sesame", "origins": []string{"https://example.com"}}}
	for _, each := range []struct {
		format  string
		request Obj
		objects uint64
	}{
		{"1", Obj{"task": "Look"}, 2},
		{"2", Obj{"task": "Look"}, 0},
		{"2", Obj{"task": "Log in", "secrets": secrets}, 1},
		{"2", Obj{"task": "Look", "startUrl": "http://127.0.0.1:1", "httpAuth": Obj{"username": "me", "password": "sesame"}}, 1},
		{"2", Obj{"task": "Look", "storageState": Obj{"cookies": []Obj{{"name": "id", "value": "sesame", "domain": "example.com", "path": "/"}}}}, 1},
	} {
		_, err = tasks.PutString(t.Context(), "format", each.format)
		Must(t, err)
		door := f.door()
		id := door.begin(each.request)
		Equal(t, stored("format"), each.format)
		Equal(t, f.stream("OBJ_jobs").State.Msgs, each.objects)
		Equal(t, strings.Contains(stored("task."+id), `"job"`), each.objects == 0)
		Lacks(t, door.Get("/v1/tasks/"+id).Body, `"job"`)

		Has(t, door.Post("/v1/tasks/"+id+"/cancel", nil), "status", "canceled")
		Equal(t, f.stream("OBJ_jobs").State.Msgs, 0)
		Lacks(t, stored("task."+id), `"job"`)
	}
}
