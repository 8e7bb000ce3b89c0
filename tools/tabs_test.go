package tools_test

import (
	"testing"

	. "browseragent/testkit"
)

func (u *user) open(arguments Obj) string {
	u.T.Helper()
	result := u.Do("open", arguments)
	u.last = result.Text()
	return result.Tab.ID
}

func TestOldestOpenedTabIsEvictedUnlessItWaitsForAPerson(t *testing.T) {
	u := newUser(t, nil)
	first, second, third := u.open(nil), u.open(nil), u.open(nil)
	u.do("set_attention", Obj{"tabId": first, "message": "Solve the puzzle"})
	fourth := u.open(nil)
	Contains(t, u.last, "Closed tab "+second)
	for _, id := range []string{third, fourth} {
		u.do("set_attention", Obj{"tabId": id, "message": "Sign in"})
	}
	u.Fails("open", nil, "MCP_MAX_OPEN_TABS", "tab "+first, "Solve the puzzle")
	u.do("dismiss_attention", Obj{"tabId": third})
	u.open(nil)
	Contains(t, u.do("list_tabs", nil), "tab "+first+":", "Solve the puzzle")
	Lacks(t, u.last, "tab "+third+":")
}

func TestUIDImpliesItsTab(t *testing.T) {
	u := newUser(t, map[string]string{"/": `<button onclick="document.title = 'hit'">Go</button>`})
	first := u.open(Obj{"url": u.site.URL})
	uid := u.uid("Go")
	second := u.open(Obj{"url": u.site.URL})
	u.Fails("click", Obj{"uid": uid, "tabId": second}, "belongs to tab "+first)
	Contains(t, u.do("click", Obj{"uid": uid}), "tab "+first+": hit")
	Lacks(t, u.do("get_snapshot", nil), "hit")
	Contains(t, u.do("focus_tab", Obj{"tabId": first}), "hit")
	u.do("close_tab", nil)
	u.Fails("click", Obj{"uid": uid}, "no longer")
	u.Fails("get_snapshot", Obj{"tabId": first}, "has closed", second)
	Contains(t, u.do("close_tab", nil), "No tab is open")
	Contains(t, u.do("navigate", Obj{"url": u.site.URL}), "Go")
}

func TestIsolatedTabHasItsOwnCookiesAndSoHaveItsPopups(t *testing.T) {
	u := newUser(t, map[string]string{"/": `<a href=/ target=_blank>Again</a><button onclick="window.close()">Close</button>`})
	u.open(Obj{"url": u.site.URL})
	u.Eval("document.cookie = 'who=shared'")
	isolated := u.open(Obj{"url": u.site.URL, "isolated": true})
	Equal(t, u.Eval("document.cookie += 'who=alone'"), "who=alone")
	Contains(t, u.do("click", Obj{"uid": u.uid("Again")}), "A new tab opened")
	Equal(t, u.Eval("document.cookie"), "who=alone")
	Contains(t, u.do("click", Obj{"uid": u.uid("Close")}), "tab "+isolated+":")
	Equal(t, u.Eval("document.cookie"), "who=alone")
}

func TestControlClickFollowsTheNewTab(t *testing.T) {
	u := newUser(t, map[string]string{"/": `<a href=/next>Next</a>`, "/next": `<h1>Arrived</h1>`})
	u.do("navigate", Obj{"url": u.site.URL})
	Contains(t, u.do("click", Obj{"uid": u.uid("Next"), "modifiers": "ControlOrMeta"}), "A new tab opened", "Arrived")
}
