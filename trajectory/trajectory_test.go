package trajectory_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	. "browseragent/testkit"
	"browseragent/trajectory"
)

func create(t *testing.T, root string) *trajectory.Writer {
	w, err := trajectory.Create(root)
	Must(t, err)
	return w
}

func read(t *testing.T, w *trajectory.Writer, name string) string {
	data, err := os.ReadFile(filepath.Join(w.Dir, name))
	Must(t, err)
	return string(data)
}

func TestRunsOfOneSecondStayApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root := t.TempDir()
		first, second := create(t, root), create(t, root)
		Equal(t, second.Dir, first.Dir+"_2")
		Must(t, first.Finish())
		Must(t, second.Finish())
	})
}

func TestFinishLeavesEveryFileAndReportsAFault(t *testing.T) {
	w := create(t, t.TempDir())
	w.Draw("broken.png", func() []byte { panic("oops") })
	value := map[string]int{}
	for value["<step>"] = 0; value["<step>"] < 50; value["<step>"]++ {
		w.WriteJSON(trajectory.Turn(value["<step>"], "elements.json"), value)
	}
	Contains(t, fmt.Sprint(w.Finish()), "broken.png", "oops")
	Equal(t, read(t, w, "turn_0049/elements.json"), "{\n  \"<step>\": 49\n}\n")

	_, err := trajectory.Create(filepath.Join(w.Dir, "turn_0049/elements.json"))
	Contains(t, fmt.Sprint(err), "TRAJECTORY_DIR")
}

func TestDrawSoonWaitsForTheNextFileOrHalfASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := create(t, t.TempDir())
		for name, then := range map[string]func(){"next": func() { w.Write("other", nil) }, "idle": func() { time.Sleep(time.Second) }} {
			w.DrawSoon(name, func() []byte { return []byte(name) })
			synctest.Wait()
			_, err := os.Stat(filepath.Join(w.Dir, name))
			Equal(t, os.IsNotExist(err), true)
			then()
			synctest.Wait()
			Equal(t, read(t, w, name), name)
		}
		began := time.Now()
		w.DrawSoon("last", func() []byte { return []byte("last") })
		Must(t, w.Finish())
		Equal(t, read(t, w, "last"), "last")
		Equal(t, time.Since(began), 0)
	})
}

func TestSummaryKeepsTextAsText(t *testing.T) {
	w := create(t, t.TempDir())
	w.WriteSummary("Run", []trajectory.Section{{Heading: "Task", Text: "a\n````\n# <b>![x](y)\x1b[2J"}, {Heading: "Warnings"}, {Heading: "Plan", Text: "`b`"}})
	Must(t, w.Finish())
	Equal(t, read(t, w, "summary.md"), "# Run\n\n## Task\n\n`````text\na\n````\n# <b>![x](y) [2J\n`````\n\n## Plan\n\n```text\n`b`\n```\n")
}
