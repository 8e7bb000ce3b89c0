package tools_test

import (
	"testing"

	"browseragent/cdp"
	. "browseragent/testkit"
	"browseragent/tools"
)

var browser *cdp.Browser

func TestMain(m *testing.M) { Main(m, &browser) }

// user calls the tools in a workspace of its own.
type user struct {
	Caller
	site *Site
	last string // the newest result
}

func newUser(t *testing.T, pages map[string]string) *user {
	output := t.TempDir()
	workspace := browser.NewWorkspace(cdp.WorkspaceOptions{Isolated: true, DownloadDir: output, MaxOpenTabs: 3, MaxAttention: 3})
	session := &tools.Session{Workspace: workspace, Files: tools.Files{OutputDir: output, UploadDir: t.TempDir(), UploadHint: "put it in UPLOAD_DIR"}}
	u := &user{Caller: Caller{Session: session, T: t}, site: NewSite(t, pages)}
	t.Cleanup(workspace.Close)
	return u
}

// at opens a page.
func at(t *testing.T, page string) *user {
	u := newUser(t, map[string]string{"/": page})
	u.do("navigate", Obj{"url": u.site.URL})
	return u
}

func (u *user) do(name string, arguments Obj) string {
	u.T.Helper()
	u.last = u.Do(name, arguments).Text()
	return u.last
}

func (u *user) uid(text string) string {
	u.T.Helper()
	uid := UID(u.last, text)
	if uid == "" {
		u.T.Fatalf("no uid for %q in:\n%s", text, u.last)
	}
	return uid
}
