package console_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"browseragent/cdp"
	. "browseragent/testkit"
	"browseragent/tools"
)

func TestMain(m *testing.M) { BuildAndRun(m) }

var pictures = flag.String("pictures", "", "a folder for screenshots of the views")

// person uses the console in a browser of their own, with trusted input.
type person struct {
	Caller
	downloads string
}

func newPerson(t testing.TB, around cdp.Surroundings, flags ...string) *person {
	options := BrowserOptions(t.TempDir())
	options.Chrome.Flags = flags
	browser := cdp.New(options)
	t.Cleanup(browser.Stop)
	dir := t.TempDir()
	workspace := browser.NewWorkspace(cdp.WorkspaceOptions{Isolated: true, DownloadDir: dir, Surroundings: around})
	return &person{Caller{Session: &tools.Session{Workspace: workspace, Files: tools.Files{OutputDir: dir, UploadDir: dir}}, T: t}, dir}
}

// sees waits until the page shows every part, and returns its snapshot.
func (p *person) sees(parts ...string) (page string) {
	p.T.Helper()
	for deadline := time.Now().Add(40 * time.Second); len(parts) > 0; {
		if page = p.Do("get_snapshot", nil).Content; strings.Contains(page, parts[0]) {
			parts = parts[1:]
		} else if time.Sleep(50 * time.Millisecond); time.Now().After(deadline) {
			p.T.Fatalf("%q never showed in:\n%s", parts[0], page)
		}
	}
	return page
}

func (p *person) uid(name string) string {
	p.T.Helper()
	return UID(p.sees(name), name)
}

func (p *person) click(name string) {
	p.T.Helper()
	p.Do("click", Obj{"uid": p.uid(name)})
}

func (p *person) enter(field, text string, pressEnter bool) {
	p.T.Helper()
	p.Do("type", Obj{"uid": p.uid(field), "text": text, "replace": true, "pressEnter": pressEnter})
}

func (p *person) press(keys ...string) {
	p.T.Helper()
	for _, key := range keys {
		p.Do("press_key", Obj{"key": key})
	}
}

// spot is where the live view shows a point of the remote page.
func (p *person) spot(x, y int) (at Obj) {
	p.T.Helper()
	Must(p.T, json.Unmarshal([]byte(p.Eval(fmt.Sprintf(`{
		const screen = $("canvas"), box = screen.getBoundingClientRect(), scale = box.width / screen.width;
		({x: box.left + %d * scale, y: box.top + %d * scale}) }`, x, y))), &at))
	return at
}

// awaitColour waits until the live view's lower right corner has a colour, roughly.
func (p *person) awaitColour(red, green, blue int) {
	p.T.Helper()
	p.Do("wait_for", Obj{"timeoutMs": 30000, "expression": fmt.Sprintf(
		`[%d, %d, %d, 255].every((want, i) => Math.abs(want - document.querySelector("canvas")?.getContext("2d").getImageData(1200, 700, 1, 1).data[i]) < 9)`, red, green, blue)})
}

func (p *person) signIn(address string) {
	p.T.Helper()
	p.Do("navigate", Obj{"url": address})
	p.enter("API key", Key, true)
	p.sees("Sign out")
}

func (p *person) shoot(name string) {
	if *pictures != "" {
		Must(p.T, os.WriteFile(filepath.Join(*pictures, name+".png"), p.Do("screenshot", Obj{"format": "png"}).Image.Data, 0o644))
	}
}

// behindNginx offers a service under /kept/, where nginx leaves the prefix on, and under /cut/, where it takes it off.
func behindNginx(t *testing.T, service string) string {
	dir, address := t.TempDir(), "127.0.0.1:"+FreePort(t)
	config := strings.NewReplacer("DIR", dir, "ADDRESS", address, "SERVICE", service).Replace(`
		daemon off; master_process off; pid DIR/pid; events {}
		http {
			access_log off; client_body_temp_path DIR; proxy_temp_path DIR; fastcgi_temp_path DIR; uwsgi_temp_path DIR; scgi_temp_path DIR;
			server {
				listen ADDRESS;
				proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection "upgrade";
				location /kept { proxy_pass SERVICE; }
				location /cut/ { proxy_pass SERVICE/; }
			}
		}`)
	Must(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o600))
	nginx := exec.Command("nginx", "-e", "stderr", "-c", filepath.Join(dir, "nginx.conf"))
	nginx.Stderr = t.Output()
	Must(t, nginx.Start())
	t.Cleanup(func() {
		_ = nginx.Process.Signal(syscall.SIGTERM)
		_ = nginx.Wait()
	})
	Eventually(t, "nginx", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address
}
