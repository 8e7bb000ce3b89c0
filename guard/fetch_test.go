package guard_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"sync/atomic"
	"testing"

	. "browseragent/testkit"
)

// forbidden starts a server on 127.0.0.2 that counts its connections.
func forbidden(t *testing.T, port string) (address string, arrivals *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.2:"+port)
	Must(t, err)
	arrivals = new(atomic.Int32)
	server := &httptest.Server{Listener: listener, Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "inner"+r.Referer()) }),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				arrivals.Add(1)
			}
		},
	}}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL, arrivals
}

func TestCallersURLsReachNoForbiddenHost(t *testing.T) {
	inner, arrivals := forbidden(t, "0")
	site := NewSite(t, nil)
	site.Mux.Handle("/away", http.RedirectHandler(inner, http.StatusTemporaryRedirect))
	addresses := []string{inner, site.URL + "/away?token=1"}
	for _, address := range addresses {
		_, err := newPolicy("127.0.0.1").Fetch(t.Context(), address)
		Contains(t, fmt.Sprint(err), "ALLOW_PRIVATE_HOSTS")
		Contains(t, fmt.Sprint(newPolicy("127.0.0.1").Deliver(t.Context(), address, 1, nil)), "ALLOW_PRIVATE_HOSTS")
	}
	Equal(t, arrivals.Load(), 0)
	for _, address := range addresses {
		data, err := newPolicy("127.0.0.0/30").Fetch(t.Context(), address)
		Must(t, err)
		Equal(t, string(data), "inner")
		Must(t, newPolicy("127.0.0.0/30").Deliver(t.Context(), address, 1, nil))
	}
	Equal(t, arrivals.Load(), 4)
}

func TestFailuresOfCallersURLsAreNamed(t *testing.T) {
	site, policy := NewSite(t, map[string]string{"/": ""}), newPolicy("127.0.0.1")
	site.Mux.Handle("/moved", http.RedirectHandler("/", http.StatusFound))
	site.Mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	site.Mux.Handle("/file", http.RedirectHandler("file://"+t.TempDir(), http.StatusFound))
	site.Mux.HandleFunc("/large", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", strconv.Itoa(101<<20)) })
	for path, want := range map[string]string{"/loop": "more than 10 times", "/file": "unsupported protocol", "/large": "larger than 100 MB"} {
		_, err := policy.Fetch(t.Context(), site.URL+path)
		Contains(t, fmt.Sprint(err), want)
	}
	Contains(t, fmt.Sprint(policy.Deliver(t.Context(), site.URL+"/moved", 1, nil)), "302")
}

func TestNameIsResolvedOnceAndThatAddressDialled(t *testing.T) {
	site, policy := NewSite(t, map[string]string{"/": "outer"}), newPolicy("127.0.0.1")
	_, port, _ := net.SplitHostPort(site.URL[len("http://"):])
	_, arrivals := forbidden(t, port)
	outer, inner := netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("127.0.0.2")
	answers := [][]netip.Addr{{outer}, {inner, outer}, {inner}, {}}
	policy.Resolver = resolver(func(string) (answer []netip.Addr) {
		answer, answers = answers[0], answers[1:]
		return answer
	})
	for _, want := range []string{"outer", "outer", "ALLOW_PRIVATE_HOSTS", "no such host"} {
		data, err := policy.Fetch(t.Context(), "http://shifting.test:"+port)
		Contains(t, fmt.Sprint(string(data), err), want)
	}
	Equal(t, len(answers), 0)
	Equal(t, arrivals.Load(), 0)
}

func TestDeliveryHeadersStayWithTheirOrigin(t *testing.T) {
	site, tokens := NewSite(t, nil), make(chan string, 2)
	site.Mux.HandleFunc("/hook", func(w http.ResponseWriter, r *http.Request) {
		if tokens <- r.Header.Get("X-Token"); r.URL.RawQuery == "" {
			http.Redirect(w, r, site.OtherURL+"/hook?moved", http.StatusTemporaryRedirect)
		}
	})
	Must(t, newPolicy("127.0.0.1").Deliver(t.Context(), site.URL+"/hook", 1, http.Header{"X-Token": {"t"}}))
	Equal(t, []string{<-tokens, <-tokens}, []string{"t", ""})
}
