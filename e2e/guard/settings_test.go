package guard_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"browseragent/guard"
	"browseragent/settings"
	. "browseragent/testkit"
)

// read takes settings from variables as the program does. It starts and dials nothing.
func read(t *testing.T, variables ...string) (*settings.Browser, error) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[settings.Browser]()) {
		if name := field.Tag.Get("env"); name != "CHROME_PATH" {
			t.Setenv(name, "")
		}
	}
	for _, variable := range append([]string{"DATA_DIR=" + t.TempDir()}, variables...) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	settings.NormalizeEnv(reflect.TypeFor[settings.Browser]())
	s := &settings.Browser{}
	if _, err := kong.Must(s).Parse(nil); err != nil {
		return s, err
	}
	return s, s.Resolve()
}

func mustRead(t *testing.T, variables ...string) *settings.Browser {
	t.Helper()
	s, err := read(t, variables...)
	Must(t, err)
	return s
}

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	for want, spellings := range map[bool][]string{true: {"True", "1", "yes", " ON "}, false: {"FALSE", "0", "No", "off\r"}} {
		for _, value := range spellings {
			s := mustRead(t, "HEADLESS="+value, "BROWSER_PROXY_DNS="+value)
			Equal(t, []bool{*s.Headless, s.BrowserProxyDNS}, []bool{want, want})
		}
	}
	_, err := read(t, "HEADLESS=maybe")
	Contains(t, fmt.Sprint(err), "HEADLESS")

	spaced := mustRead(t, "ALLOWED_DOMAINS= b.test  a.test, ", "ALLOW_PRIVATE_HOSTS=localhost, 127.0.0.2:80", "VIEWPORT_WIDTH= 800 ", "OUTPUT_DIR=/out")
	Equal(t, spaced.Binding(), mustRead(t, "ALLOWED_DOMAINS=a.test,b.test", "ALLOW_PRIVATE_HOSTS=127.0.0.2:80,localhost", "OUTPUT_DIR=/out").Binding())
	options, err := spaced.Options("")
	Must(t, err)
	Equal(t, options.Domains, guard.Domains{"b.test", "a.test"})

	for _, variable := range []string{"CDP_URL= 127.0.0.1:9333 ", "CDP_URL=9333", "CDP_URL=HTTP://127.0.0.1:9333", "CDP_PORT=9333", "CDP_HOST=127.0.0.1:9333"} {
		options, err := mustRead(t, variable).Options("")
		Must(t, err)
		Equal(t, options.Attach.String(), "http://127.0.0.1:9333")
	}
}

func TestChromeFlagsCannotLeadAroundTheGuard(t *testing.T) {
	for _, flags := range []string{"--no-proxy-server", "-no-proxy-server", "' --no-proxy-server'", "--proxy-pac-url=data:,", "--proxy-auto-detect",
		"--proxy-bypass-list=*", "--lang=de --", "'--host-resolver-rules=MAP * 127.0.0.2'", "--remote-debugging-port=0", "--proxy-server 127.0.0.1:1"} {
		_, err := read(t, "CHROME_FLAGS="+flags)
		Contains(t, fmt.Sprint(err), "CHROME_FLAGS")
	}
}

func TestProxySettings(t *testing.T) {
	p, site := httpProxy(t, true), newTarget(t, "127.0.0.1")
	var bindings []string
	for _, variable := range []string{"BROWSER_PROXY= " + p.URL, "CHROME_FLAGS=--proxy-server=" + p.URL, "BROWSER_PROXY=" + strings.TrimPrefix(p.URL, "http://")} {
		s := mustRead(t, variable, "ALLOW_PRIVATE_HOSTS=127.0.0.1")
		options, err := s.Options("")
		Must(t, err)
		Contains(t, fetched(t, options.Policy, site.URL), "Inner secret")
		Lacks(t, fmt.Sprint(options.Chrome.Flags, s.Binding()), "hunter2")
		bindings = append(bindings, s.Binding()["BROWSER_PROXY"])
	}
	Equal(t, p.saw(), strings.Repeat(site.Host+"\n", 3))
	Equal(t, bindings[0] == bindings[1] && bindings[0] != mustRead(t).Binding()["BROWSER_PROXY"], true)

	for _, variables := range [][]string{
		{"BROWSER_PROXY=ftp://ann:hunter2@localhost"}, {"BROWSER_PROXY=http://ann:hunter2%@localhost"}, {"BROWSER_PROXY=http://ann:12/hunter2@localhost"},
		{"BROWSER_PROXY=" + p.URL, "CDP_PORT=9333"}, {"BROWSER_PROXY=" + p.URL, "CHROME_FLAGS=--proxy-server=localhost:1"},
	} {
		_, err := read(t, variables...)
		Contains(t, fmt.Sprint(err), "BROWSER_PROXY")
		Lacks(t, fmt.Sprint(err), "hunter2")
	}
}

func TestOpenDataFolderIsShut(t *testing.T) {
	modeOf := func(path ...string) fs.FileMode {
		info, err := os.Stat(filepath.Join(path...))
		Must(t, err)
		return info.Mode().Perm()
	}
	copied := func(files ...string) string {
		dir := t.TempDir()
		for _, name := range files {
			Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
			Must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
		}
		Must(t, os.Chmod(dir, 0o755))
		mustRead(t, "DATA_DIR="+dir)
		return dir
	}
	ours := []string{"api-key", "store-key", "tls-key.pem", "store/a", "profile/a", "trajectories/a"}
	Equal(t, modeOf(copied(ours...)), 0o700)

	shared := copied(append(ours, "notes.txt")...)
	Equal(t, modeOf(shared), 0o755)
	for _, name := range append(ours, "outputs") {
		Equal(t, modeOf(shared, strings.TrimSuffix(name, "/a"))&0o077, 0)
	}
}
