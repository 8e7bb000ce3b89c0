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
	for format, objects := range map[string]uint64{"1": 2, "2": 0} {
		_, err = tasks.PutString(t.Context(), "format", format)
		Must(t, err)
		door := f.door()
		id := door.begin(Obj{"task": "Log in", "secrets": []Obj{{"name": "pin", "value": "open sesame", "origins": []string{"https://example.com"}}}})
		Equal(t, stored("format"), format)
		Equal(t, f.stream("OBJ_jobs").State.Msgs, objects)
		Equal(t, strings.Contains(stored("task."+id), `"job"`), objects == 0)
		Lacks(t, stored("task."+id), "sesame")
		Lacks(t, door.Get("/v1/tasks/"+id).Body, `"job"`)

		Has(t, door.Post("/v1/tasks/"+id+"/cancel", nil), "status", "canceled")
		Equal(t, f.stream("OBJ_jobs").State.Msgs, 0)
		Lacks(t, stored("task."+id), `"job"`)
	}
}
