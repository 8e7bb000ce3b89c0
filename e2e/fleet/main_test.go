package fleet_test

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	. "browseragent/testkit"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // most of the time goes on waiting for time-outs
	BuildAndRun(m)
}

// natsServer is the real program, of the version that is embedded. `go tool` would compile all its packages again, with flags of its own.
var natsServer = sync.OnceValue(func() string {
	path := filepath.Join(Root, ".tools", "nats-server")
	if said, err := exec.Command("go", "build", "-o", path, "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		log.Fatalf("nats-server cannot be built: %v: %s", err, said)
	}
	return path
})

// server is a nats-server that can be started again on its data.
type server struct {
	*Process
	*machine
	address, route, dir string
	user                *User
}

func (s *server) start(t testing.TB) {
	s.Process = s.user.StartOther(nil, slices.Concat(s.enter, []string{natsServer(), "-c", filepath.Join(s.dir, "conf")})...)
	Eventually(t, "the server's start", func() bool { return s.Ended() || strings.Contains(s.Said(), "Server is ready") })
	if s.Ended() {
		t.Fatal(s.Said())
	}
}

// fleet is some NATS servers, and the settings of the nodes that join them.
type fleet struct {
	t       testing.TB
	net     network
	servers []*server
	env     []string
}

const withJetStream = `jetstream {store_dir: "DIR", sync_interval: always}, max_payload: 8MB`

// newFleet starts servers with a configuration, in which DIR is a folder of each one's own.
func newFleet(t testing.TB, on network, size int, config string, env ...string) *fleet {
	f := &fleet{t: t, net: on, env: append([]string{"STORE_KEY=the fleet's key"}, env...)}
	var routes []string
	for range size {
		s := &server{machine: on.add(), dir: t.TempDir(), user: NewUser(t)}
		s.address, s.route = on.freeAddress(s.machine), on.freeAddress(s.machine)
		f.servers, routes = append(f.servers, s), append(routes, fmt.Sprintf("%q", "nats://"+s.route))
	}
	for i, s := range f.servers {
		conf := fmt.Sprintf("server_name: n%d\nlisten: %q\n%s\n", i, s.address, strings.ReplaceAll(config, "DIR", s.dir))
		if size > 1 {
			conf += fmt.Sprintf("cluster {name: fleet, listen: %q, routes: [%s], no_advertise: true}\n", s.route, strings.Join(routes, ","))
		}
		Must(t, os.WriteFile(filepath.Join(s.dir, "conf"), []byte(conf), 0o600))
		s.start(t)
	}
	if size > 1 {
		Within(t, time.Minute, "the cluster's leader", func() bool {
			return slices.ContainsFunc(f.servers, func(s *server) bool { return strings.Contains(s.Said(), "metadata leader") })
		})
	}
	return f
}

// node is a `serve` with a data folder of its own.
type node struct {
	*Service
	*machine
	user *User
}

// prepare makes a node without starting it.
func (f *fleet) prepare(env ...string) *node {
	n := &node{machine: f.net.add()}
	var urls []string
	for _, s := range f.servers {
		urls = append(urls, f.net.path(n.machine, s.address))
	}
	n.user = NewUser(f.t, slices.Concat([]string{"NATS_URL=" + strings.Join(urls, ","), "HOST=" + n.ip, "PORT=0", "HTTP_PORT=0"}, f.env, env)...)
	return n
}

func (n *node) start() *node {
	n.Service = n.user.Serve(n.enter...)
	return n
}

func (f *fleet) node(env ...string) *node { return f.prepare(env...).start() }

// door needs neither a model nor a browser.
func (f *fleet) door(env ...string) *node {
	return f.node(append(env, "ROLE=door", "VLM_URL=", "VLM_PROVIDER=openai", "CHROME_PATH=/nowhere")...)
}

func (f *fleet) worker(env ...string) *node { return f.node(append(env, "ROLE=worker")...) }

func (n *node) ran(id string) bool {
	return strings.Contains(n.Said(), `"task running","task":"`+id) || strings.Contains(n.Said(), `"task resumed","task":"`+id)
}

func (n *node) do(options Obj) Reply {
	options["wait"] = true
	return n.Post("/v1/tasks", options)
}

func (n *node) begin(options Obj) string { return n.Post("/v1/tasks", options).Get("id") }

func (f *fleet) jetStream() jetstream.JetStream {
	conn, err := nats.Connect(f.servers[0].address)
	Must(f.t, err)
	f.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	Must(f.t, err)
	return js
}

func (f *fleet) stream(name string) *jetstream.StreamInfo {
	stream, err := f.jetStream().Stream(f.t.Context(), name)
	Must(f.t, err)
	return stream.CachedInfo()
}

// within is Eventually for what may have to wait for an election or two.
func listen(t testing.TB, ip, port string) net.Listener {
	listener, err := net.Listen("tcp", net.JoinHostPort(ip, cmp.Or(port, "0")))
	Must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}
