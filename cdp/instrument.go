package cdp

import (
	"runtime"

	"github.com/go-rod/rod/lib/proto"

	"browseragent/cdp/js"
	"browseragent/cdp/wire"
)

// This file sets up the pages and frames that we drive.

func autoAttach(filter []map[string]any) wire.Request {
	return command("Target.setAutoAttach", map[string]any{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter})
}

// drive sets a tab up for our use. Until then a person's tab is left as it is.
func (t *Tab) drive() {
	if t.driven {
		return
	}
	t.driven = true
	t.activity.hasFrames = t.owner == OwnerPerson
	t.session.instrument()
}

func (s *session) instrument() {
	s.send(proto.PageEnable{})
	s.send(proto.PageSetLifecycleEventsEnabled{Enabled: true})
	s.send(command("Network.enable", map[string]any{"maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1}))
	s.send(proto.PageAddScriptToEvaluateOnNewDocument{Source: js.Hook, RunImmediately: true})
	// Workers wait for us even if they are left out here, so they are taken and let go.
	s.send(autoAttach([]map[string]any{{}}))
	s.surround()
	s.intercept()
	if s.tab.log != nil {
		s.send(proto.RuntimeEnable{})
		s.send(proto.LogEnable{})
	}
}

// disguise gives a headless browser the user agent of an ordinary one, and any browser a language. Chrome fills in the brands.
func (s *session) disguise(language string) {
	if !s.link.disguised && language == "" {
		return
	}
	s.send(command("Network.setUserAgentOverride", map[string]any{"userAgent": s.link.userAgent, "acceptLanguage": language, "userAgentMetadata": map[string]any{
		"platform":        map[string]string{"linux": "Linux", "darwin": "macOS", "windows": "Windows"}[runtime.GOOS],
		"architecture":    map[string]string{"amd64": "x86", "arm64": "arm"}[runtime.GOARCH],
		"platformVersion": "", "model": "", "mobile": false,
	}}))
}
