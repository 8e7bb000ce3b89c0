// Package testkit gives tests their real parts, a browser and sites on loopback,
// and the one part that is scripted: the model.
package testkit

import (
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Site is a web site on loopback. URL and OtherURL are two sites to a browser.
type Site struct {
	URL, OtherURL string
	Mux           *http.ServeMux

	mu    sync.Mutex
	pages map[string]string
	posts []url.Values
}

// NewSite serves pages by path. In a page, {{OTHER}} is OtherURL, and {{form.NAME}} is a field of the request.
func NewSite(t testing.TB, pages map[string]string) *Site {
	s := &Site{Mux: http.NewServeMux(), pages: maps.Clone(pages)}
	s.Mux.HandleFunc("/", s.serve)
	server := httptest.NewUnstartedServer(s.Mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = "http://" + server.Listener.Addr().String()
	s.OtherURL = strings.Replace(s.URL, "127.0.0.1", "localhost", 1)
	server.Start()
	return s
}

func (s *Site) serve(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseMultipartForm(1 << 20) // it reads plain forms too
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Method == http.MethodPost {
		s.posts = append(s.posts, r.PostForm)
	}
	page, ok := s.pages[r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	page = strings.ReplaceAll(page, "{{OTHER}}", s.OtherURL)
	for name := range r.Form {
		page = strings.ReplaceAll(page, "{{form."+name+"}}", r.Form.Get(name))
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, "<!doctype html>"+page)
}

// Set changes a page.
func (s *Site) Set(path, page string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[path] = page
}

// Posts returns the forms that have been posted.
func (s *Site) Posts() []url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.posts)
}

// FreePort is a port of 127.0.0.1 on which nothing listens.
func FreePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}
