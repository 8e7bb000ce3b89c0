package service_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "browseragent/testkit"
)

var privateRoutes = []string{"POST /", "POST /v1/chat/completions", "GET /v1/models", "POST /v1/tasks", "GET /v1/tasks", "GET /v1/tasks/x/events", "DELETE /v1/tasks/x",
	"GET /openapi.json", "GET /metrics", "POST /mcp", "GET /sse", "GET /health/../v1/tasks", "GET /%68ealth/x", "GET /nothing"}

func eachRoute(t *testing.T, service *Service, status int, headers ...string) {
	t.Helper()
	for _, route := range privateRoutes {
		method, path, _ := strings.Cut(route, " ")
		if reply := service.Call(method, path, `{"task": "Book"}`, headers...); reply.Status != status || reply.Get("error.message") == "" {
			t.Errorf("%s with %q: %+v", route, headers, reply)
		}
	}
}

type endless struct{}

func (endless) Read(data []byte) (int, error) { return copy(data, strings.Repeat(" ", len(data))), nil }

func TestTheDoors(t *testing.T) {
	w := newWorld(t)
	t.Run("only health and the card are public", func(t *testing.T) {
		for _, wrong := range []string{"", "Bearer ", "Bearer " + Key + "x", "Basic " + Key} {
			eachRoute(t, w.Service, 401, "Authorization", wrong)
		}
		Contains(t, w.Get("/v1/tasks?key="+Key, "Authorization", "").Body, "API_KEY")
		Equal(t, w.Get("/health", "Authorization", "").Body, "ok")
		Equal(t, w.Get("/v1/tasks", "Authorization", "bearer  "+Key, "Host", "agent.test", "Origin", "https://app.test").Status, 200)
		Equal(t, w.total(), "0")
	})

	t.Run("an oversized body", func(t *testing.T) {
		for path, field := range map[string]string{"/": "jsonrpc", "/v1/tasks": "error.type", completions: "error.type", "/mcp": "error.type"} {
			for _, length := range []int64{33 << 20, -1} {
				request := w.Request(http.MethodPost, path, nil, "Expect", "100-continue", "Accept", "application/json, text/event-stream")
				request.Body, request.GetBody, request.ContentLength = io.NopCloser(io.LimitReader(endless{}, 33<<20)), nil, length
				response, err := http.DefaultClient.Do(request)
				Must(t, err)
				body, _ := io.ReadAll(response.Body)
				response.Body.Close()
				if response.StatusCode != http.StatusRequestEntityTooLarge || length > 0 && (Reply{Body: string(body)}).Get(field) == "" {
					t.Errorf("%s, length %d: %s %s", path, length, response.Status, body)
				}
			}
		}
		Equal(t, w.total(), "0")
	})

	t.Run("a client that stops reading holds nothing up", func(t *testing.T) {
		id := w.start("Idle")
		lines(t, w.Request(http.MethodGet, "/v1/tasks/"+id+"/events", nil))
		w.Post("/v1/tasks/"+id+"/messages", Obj{"text": "stop"})
		w.Await(id, "completed")
	})

	t.Run("a page cannot reach the service, though its host is allowed", func(t *testing.T) {
		Contains(t, w.do(Obj{"task": "Echo", "startUrl": w.URL + "/health"}).Get("error"), "refused")
	})

	t.Run("a full queue", func(t *testing.T) {
		status := 0
		for i := 0; status != 429 && i < 1100; i++ {
			status = w.Post("/v1/tasks", Obj{"task": "Hang", "conversation": "one at a time"}).Status
		}
		Equal(t, status, 429)
		Equal(t, w.Get("/v1/tasks?status=queued,running").Get("total"), "1000")
		Equal(t, w.Post("/", call("SendMessage", Obj{"message": says("Book")})).Status, 429)
		Equal(t, w.Post(completions, chat("Book")).Status, 429)

		w.Post("/v1/tasks/"+w.Get("/v1/tasks?limit=1").Get("tasks.0.id")+"/cancel", nil)
		Equal(t, w.Post("/v1/tasks", Obj{"task": "Hang"}).Status, 202)
	})
	Lacks(t, w.Stop().Stderr, Key)
}

func TestWithoutAKeyWebPagesAreKeptOut(t *testing.T) {
	service := NewUser(t, "AUTH=Off", "OLLAMA_HOST="+NewSite(t, nil).URL).Serve()
	eachRoute(t, service, 403, "Origin", "https://site.test")
	eachRoute(t, service, 403, "Origin", "null")
	eachRoute(t, service, 403, "Host", "rebound.test")
	eachRoute(t, service, 403, "Sec-Fetch-Site", "cross-site")
	Equal(t, service.Get("/v1/tasks", "Authorization", "").Status, 200)
	refusal := service.Post("/v1/tasks", Obj{"task": "Book"})
	Equal(t, refusal.Status, 503)
	Contains(t, refusal.Body, "VLM_URL")
}

func TestTheKeyAndTheCertificateAreMadeAndKept(t *testing.T) {
	user := NewUser(t, NewModel(t, func(Prompt) any { return Done("ok") }).Env()...).With("API_KEY=")
	first := user.Serve()
	pasted, err := exec.Command("sh", "-c", regexp.MustCompile(`curl .*`).FindString(first.Said())).Output()
	Must(t, err)
	Has(t, Reply{Body: string(pasted)}, "answer", "ok")
	key, _ := os.ReadFile(filepath.Join(user.DataDir, "api-key"))
	certificate, _ := os.ReadFile(filepath.Join(user.DataDir, "tls-cert.pem"))
	Lacks(t, first.Stop().Stderr, strings.TrimSpace(string(key)))

	second, roots := user.Serve(), x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	second.URL = second.SecureURL
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	response, err := client.Do(second.Request(http.MethodGet, "/v1/tasks", nil, "Authorization", "Bearer "+strings.TrimSpace(string(key))))
	Must(t, err)
	response.Body.Close()
	Equal(t, response.StatusCode, 200)
	for _, name := range []string{"api-key", "store-key", "tls-key.pem", "store", "trajectories"} {
		info, err := os.Stat(filepath.Join(user.DataDir, name))
		Must(t, err)
		Equal(t, info.Mode().Perm()&0o077, fs.FileMode(0))
	}
}
