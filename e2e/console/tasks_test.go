package console_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"browseragent/cdp"
	. "browseragent/testkit"
)

const markup = `<img src=x onerror="document.title='run'"></script>`

func newBank(t *testing.T) *Site {
	return NewSite(t, map[string]string{
		"/": `<title>Sign in</title><body style="background: #dfe8ff; font: 22px sans-serif"><form method=post action=/account style="position: absolute; left: 440px; top: 140px; display: grid; gap: 20px; width: 400px">
			<h1 style="margin: 0; height: 60px">Sample Bank</h1><input name=user aria-label=User placeholder=User style="height: 50px; font: inherit">
			<input name=password type=password aria-label=Password placeholder=Password style="height: 50px; font: inherit"><button style="height: 50px; font: inherit">Sign in</button></form>`,
		"/account":   `<h1>Welcome, {{form.user}}</h1><p>Balance: 120 €</p><a href=/statement download=statement.txt>Statement</a>`,
		"/statement": "figures",
	})
}

func banker(p Prompt) any {
	switch {
	case p.Shows("Sample Bank"):
		return Obj{"reasoning": "The bank wants a sign-in, and I have no password.", "actions": []Obj{{"action": "ask_user", "question": "Please sign in to the bank."}}}
	case !strings.Contains(p.Text, "Downloaded"):
		return Obj{"reasoning": "Signed in. Download the statement.", "actions": []Obj{Click(p.UID("Statement"))}}
	}
	return Done("The balance is 120 €.")
}

func TestAPersonSignsInForATask(t *testing.T) {
	bank, model := newBank(t), NewModel(t, banker)
	service := NewUser(t, model.Env()...).Serve()
	proxy := behindNginx(t, service.URL)
	for i, way := range []struct {
		name, address string
		around        cdp.Surroundings
		flags         []string
	}{
		{"light", service.URL, cdp.Surroundings{Width: 1440, Height: 800}, nil},
		{"dark", proxy + "/kept", cdp.Surroundings{Width: 1440, Height: 800}, []string{"--force-dark-mode"}},
		{"phone", proxy + "/cut/", cdp.Surroundings{Width: 390, Height: 844}, nil},
	} {
		t.Run(way.name, func(t *testing.T) {
			p := newPerson(t, way.around, way.flags...)
			p.Do("navigate", Obj{"url": way.address})
			p.enter("API key", "wrong", true)
			p.sees("did not accept")
			p.shoot(way.name + "-key")
			p.enter("API key", Key, true)
			p.click("New task")
			p.enter("What should", "Get my balance and this month's statement", false)
			p.enter("Start URL", bank.URL, false)
			p.click("Ask me before")
			p.click("Secrets, files")
			p.shoot(way.name + "-new")
			p.click(`button "Start"`)
			p.sees("needs you", "Please sign in")
			p.awaitColour(0xdf, 0xe8, 0xff)
			p.Do("wait_for", Obj{"expression": `document.querySelectorAll(".pulse, .attention").length == 2`})
			p.shoot(way.name + "-attention")

			p.click(`"Take over"`)
			p.sees("You have the page")
			p.Do("click", Obj{"at": p.spot(640, 245)})
			p.press("L", "i", "Tab", "4", "2", "Enter")
			Eventually(t, "the sign-in", func() bool { return len(bank.Posts()) > i })
			Equal(t, bank.Posts()[i].Encode(), "password=42&user=Li")
			p.awaitColour(255, 255, 255)
			p.click("Done, go on")
			p.sees("The balance is 120 €.", "Step 1 of 3")
			Contains(t, model.Prompts()[3*i+1].Text, "The page may have changed", "Welcome, Li")

			p.click(`"Next"`)
			p.sees("Download the statement", "Annotated")
			p.Do("wait_for", Obj{"expression": `document.querySelector("figure img").naturalWidth === 1280`})
			p.shoot(way.name + "-run")
			p.click("statement.txt")
			Eventually(t, "the download", func() bool {
				data, _ := os.ReadFile(filepath.Join(p.downloads, "statement.txt"))
				return strings.Contains(string(data), "figures")
			})
			Equal(t, p.Eval(`$("main").scrollWidth <= $("main").clientWidth`), "true")
			Lacks(t, p.Eval(`location.href + performance.getEntries().map((entry) => entry.name)`), Key)
			p.Do("navigate", Obj{"url": way.address})
			p.sees("Get my balance")
			p.shoot(way.name + "-list")
			p.click("Shared tabs")
			p.sees("No tab is open")
			p.shoot(way.name + "-shared")
		})
	}
}

func TestTasksAreSteeredAndReviewed(t *testing.T) {
	site := NewSite(t, BookingPages)
	model := NewModel(t, func(p Prompt) any {
		if strings.Contains(p.Text, "<task>\nIdle") {
			return Obj{"reasoning": markup, "actions": []Obj{{"action": "wait_for", "ms": 400 + p.Number}}}
		}
		return Booker(site)(p)
	})
	port := FreePort(t)
	user := NewUser(t, model.Env()...).With("HTTP_PORT="+port, "MAX_STEPS=500")
	service := user.Serve()
	Contains(t, service.Get("/", "Authorization", "").Header.Get("Content-Security-Policy"), "default-src 'none'")
	p := newPerson(t, cdp.Surroundings{})
	p.signIn(service.URL)

	// A task with a file, a secret and a schema, which stops for approval.
	Must(t, os.WriteFile(filepath.Join(p.downloads, "notes.txt"), []byte("x"), 0o600))
	p.enter("What should", "Book "+markup, false)
	p.enter("Start URL", site.URL, false)
	p.click("Ask me before")
	p.click("Secrets, files")
	p.enter("Secret’s name", "pin", false)
	p.enter(`"Value"`, "731942", false)
	p.Do("upload", Obj{"uid": p.uid("Files to read"), "paths": []string{"notes.txt"}})
	p.enter("JSON Schema", `{"type": `, false)
	p.click(`button "Start"`)
	p.sees("The schema is not JSON")
	p.enter("JSON Schema", `{"type": "string"}`, false)
	p.click(`button "Start"`)
	p.click(`button "Approve"`)
	p.sees("Booked for Zoë", "onerror")
	Contains(t, model.Last(), "Secret: {{pin}}", "notes.txt", `{"type":"string"}`)
	p.click(`"Request"`)
	p.sees("── system ──")

	// Its export, from here and from the shell, opens with no service.
	booking := service.Get("/v1/tasks").Get("tasks.0.trajectory")
	p.click(`"Export"`)
	fromShell := strings.TrimSpace(user.OK("export", booking))
	Eventually(t, "the export", func() bool { return len(p.Workspace.Downloads()) == 1 })
	exported, _ := os.ReadFile(p.Workspace.Downloads()[0])
	other, _ := os.ReadFile(filepath.Join(user.WorkDir, fromShell))
	Equal(t, len(exported) > 10000 && string(exported) == string(other), true)
	site.Mux.HandleFunc("/exported", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(exported) })
	p.Do("open", Obj{"url": site.URL + "/exported"})
	p.sees("Booked for Zoë", "onerror", "Step 1 of 2")
	p.Do("wait_for", Obj{"expression": `document.querySelector("figure img").naturalWidth === 1280`})
	Equal(t, p.Eval(`document.title + $$("img").length`), "browser-agent run1")
	p.shoot("exported")
	p.Do("close_tab", nil)

	p.click("Run again")
	p.enter("guest_name", "Li", false)
	p.enter(`"Value"`, "731942", false)
	p.shoot("again")
	p.click(`button "Start"`)
	p.click(`button "Approve"`)
	p.sees("Booked for Li", "replayed")

	// A running task outlasts a restart of the service, and so does the view of it.
	service.Post("/v1/tasks", Obj{"task": "Idle"})
	p.click("Idle")
	p.enter("Message the agent", "Take your time", true)
	Eventually(t, "the message", func() bool { return strings.Contains(model.Last(), "Take your time") })
	p.click(`"Pause"`)
	p.sees(`"Resume"`, "onerror")
	Must(t, service.Kill())
	p.sees("cannot be reached", "Trying again (")
	p.shoot("outage")
	service = user.Serve()
	p.sees("goes on from its last step")
	p.click(`"Resume"`)
	p.sees(`"Pause"`)
	p.click("Cancel task")
	Lacks(t, p.sees("The task was canceled"), "cannot be reached")
	Equal(t, p.Eval("document.title"), "browser-agent")

	// A damaged folder shows what is left.
	Must(t, os.WriteFile(filepath.Join(booking, "run.json"), []byte(`{"format": 1, "hist`), 0o600))
	Must(t, os.WriteFile(filepath.Join(booking, "turn_0000", "screenshot_annotated.png"), nil, 0o600))
	p.enter("Search tasks", "zoë BOOKED four", false)
	Lacks(t, p.sees("1 task"), `link "Idle`)
	p.click(`link "Book`)
	p.sees("missing or damaged", "This picture cannot be read", "Step 1 of 2")
	p.shoot("damaged")
	p.click(`"Delete"`)
	p.Do("handle_dialog", Obj{"accept": true})
	p.sees("No task matches")

	service.Stop()
	user.With("API_KEY=another").Serve()
	p.sees("no longer accepts this key")
}
