package guard_test

import (
	"sync"
	"testing"

	"browseragent/cdp"
	"browseragent/guard"
	. "browseragent/testkit"
)

func TestTaskStaysWithinItsDomains(t *testing.T) {
	t.Parallel()
	u, outside := newUser(t, browser, cdp.WorkspaceOptions{Isolated: true, Domains: guard.Domains{"127.0.0.1"}}), allowed(t, browser)
	u.refuses(outside.URL, "outside the task's allowedDomains", "link", "new tab", "popup", "ctrl-click")
	// Chrome loads these, and Go's parser rejects them.
	for _, address := range []string{"http://a{b.localhost:" + outside.Port, "http://a%5Eb@" + outside.Host + "/#%"} {
		Contains(t, u.follow(ways["link"], address), "outside the task's allowedDomains")
	}
	Equal(t, outside.asked(), false)

	// The domains bound navigation only, and only this task's.
	u.show(`<img src="` + outside.URL + `">`)
	Eventually(t, "the image", outside.asked)
	Contains(t, newUser(t, browser, cdp.WorkspaceOptions{Isolated: true}).follow(ways["ctrl-click"], outside.URL), "Inner secret")
}

func TestDomainsHoldWhileOtherTabsAreOpened(t *testing.T) {
	t.Parallel()
	u, outside := newUser(t, browser, cdp.WorkspaceOptions{Isolated: true, Domains: guard.Domains{"127.0.0.1"}}), allowed(t, browser)
	other := newUser(t, browser, cdp.WorkspaceOptions{Isolated: true})
	u.show(`<a href="` + outside.URL + `">Go</a>`)
	var opening sync.WaitGroup
	for range 3 {
		opening.Go(func() { other.Try("open", Obj{"includeSnapshot": false}) })
	}
	u.fails("click", Obj{"text": "Go", "mouseButton": "middle"}, "allowedDomains")
	opening.Wait()
	Equal(t, outside.asked(), false)
}

func TestToolsStayWithinAllowedDomains(t *testing.T) {
	t.Parallel()
	own := startBrowser(t, func(o *cdp.Options) { o.Domains = guard.Domains{"127.0.0.1"} })
	u, outside := newUser(t, own, cdp.WorkspaceOptions{}), allowed(t, own)
	u.Workspace = own.Shared()
	u.fails("navigate", Obj{"url": outside.URL}, "outside ALLOWED_DOMAINS")
	u.refuses(outside.URL, "outside ALLOWED_DOMAINS", "link", "middle-click")
	Equal(t, outside.asked(), false)
}

func TestHeldFormStaysHeldInANewTab(t *testing.T) {
	t.Parallel()
	u := newUser(t, browser, cdp.WorkspaceOptions{Isolated: true, AllowsPost: func() bool { return false }})
	u.follow(way{ways["form"].page, ways["ctrl-click"].click}, u.site.URL)
	Contains(t, u.do("navigate", Obj{"url": u.site.URL}), "Home")
	Equal(t, len(u.site.Posts()), 0)
}
