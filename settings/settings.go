// Package settings declares every setting once, as a flag and an environment
// variable, and turns them into the options of the other packages.
package settings

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/shlex"

	"browseragent/cdp"
	"browseragent/cdp/chrome"
	"browseragent/guard"
	"browseragent/tools"
)

// Browser is what the process that holds a browser needs to know.
type Browser struct {
	DataDir            string        `env:"DATA_DIR" placeholder:"DIR" help:"Holds the task store, the certificate, the profile, downloads and trajectories. Default: browser-agent in the user's data folder."`
	OutputDir          string        `env:"OUTPUT_DIR" placeholder:"DIR" help:"Where the tools' downloads and MCP clients' files go. Default: DATA_DIR/outputs."`
	UploadDir          string        `env:"UPLOAD_DIR" placeholder:"DIR" help:"The only folder from which an MCP client may upload, besides OUTPUT_DIR."`
	SnapshotChars      int           `env:"SNAPSHOT_CHARS" default:"8000" help:"A snapshot's budget in characters."`
	ChromePath         string        `env:"CHROME_PATH" placeholder:"FILE" help:"The browser. Default: an installed Chrome, Chromium, Brave or Edge, or else a downloaded Chrome for Testing."`
	ChromeFlags        string        `env:"CHROME_FLAGS" placeholder:"FLAGS" help:"More flags for the browser, quoted as in a shell."`
	Headless           *bool         `env:"HEADLESS" help:"Show no window. Default: true without a display."`
	ViewportWidth      int           `env:"VIEWPORT_WIDTH" default:"1280" help:"In CSS pixels."`
	ViewportHeight     int           `env:"VIEWPORT_HEIGHT" default:"720" help:"In CSS pixels."`
	ChromeUserDataDir  string        `env:"CHROME_USER_DATA_DIR" placeholder:"DIR" help:"The kept profile, which holds logins. Default: DATA_DIR/profile; none for serve."`
	CDPURL             string        `env:"CDP_URL" name:"cdp-url" placeholder:"URL" help:"Attach to a running browser at this HTTP or WebSocket address."`
	CDPHost            string        `env:"CDP_HOST" name:"cdp-host" placeholder:"HOST" help:"Attach to a running browser on this host. Default with CDP_PORT: 127.0.0.1."`
	CDPPort            int           `env:"CDP_PORT" name:"cdp-port" placeholder:"PORT" help:"Attach to a running browser on this port. Default with CDP_HOST: 9222."`
	BrowserProxy       string        `env:"BROWSER_PROXY" placeholder:"URL" help:"An HTTP or SOCKS5 proxy for the browser's traffic, such as http://user:password@host:3128."`
	BrowserProxyBypass []string      `env:"BROWSER_PROXY_BYPASS" placeholder:"HOST" help:"Hosts, host:port pairs or CIDR ranges that are reached without that proxy, separated by commas."`
	BrowserProxyDNS    bool          `env:"BROWSER_PROXY_DNS" name:"browser-proxy-dns" help:"Send that proxy names instead of checked addresses. It must then keep pages from its own private network."`
	MaxDownloadMB      int           `env:"MAX_DOWNLOAD_MB" name:"max-download-mb" default:"1024" help:"The largest file that a page may save, in megabytes."`
	MaxDownloads       int           `env:"MAX_DOWNLOADS" default:"500" help:"Downloads a task, or a tab of the tools."`
	AllowPrivateHosts  []string      `env:"ALLOW_PRIVATE_HOSTS" placeholder:"HOST" help:"Hosts, host:port pairs or CIDR ranges that the guard lets through, separated by commas."`
	AllowedDomains     []string      `env:"ALLOWED_DOMAINS" placeholder:"DOMAIN" help:"Where tabs may navigate, subdomains included, separated by commas. Default: anywhere."`
	MCPMaxOpenTabs     int           `env:"MCP_MAX_OPEN_TABS" name:"mcp-max-open-tabs" default:"3" help:"Past this many tabs from the open tool, the oldest is closed."`
	MCPMaxAttention    int           `env:"MCP_MAX_ATTENTION" name:"mcp-max-attention" default:"3" help:"Past this many requests for attention, a new one is refused."`
	IdleTimeout        time.Duration `env:"IDLE_TIMEOUT" default:"30m" help:"How long the background browser stays after the last shell command."`
}

// NormalizeEnv rewrites the variables of a struct of settings from how people write them to how the parser takes them.
// An empty one counts as unset.
func NormalizeEnv(settings reflect.Type) {
	for _, field := range reflect.VisibleFields(settings) {
		name := field.Tag.Get("env")
		if name == "" {
			continue
		}
		value := strings.TrimSpace(os.Getenv(name))
		if field.Type.Kind() == reflect.Slice {
			value = strings.Join(guard.Entries([]string{value}), ",")
		} else if field.Type == reflect.TypeFor[bool]() || field.Type == reflect.TypeFor[*bool]() {
			if on, err := OnOrOff(name, value); err == nil {
				value = strconv.FormatBool(on)
			}
		}
		if value == "" {
			os.Unsetenv(name)
		} else {
			os.Setenv(name, value)
		}
	}
}

// Resolve fills in the defaults that depend on the machine, checks the values and makes the data folder.
func (b *Browser) Resolve() error {
	b.FillFolders()
	if err := b.Check(); err != nil {
		return err
	}
	return b.MakeDataDir()
}

// Check checks the values.
func (b *Browser) Check() error {
	for name, value := range map[string]int{"SNAPSHOT_CHARS": b.SnapshotChars, "VIEWPORT_WIDTH": b.ViewportWidth, "VIEWPORT_HEIGHT": b.ViewportHeight,
		"MCP_MAX_OPEN_TABS": b.MCPMaxOpenTabs, "MCP_MAX_ATTENTION": b.MCPMaxAttention, "MAX_DOWNLOAD_MB": b.MaxDownloadMB, "MAX_DOWNLOADS": b.MaxDownloads} {
		if value < 1 {
			return fmt.Errorf("%s is %d, but must be at least 1", name, value)
		}
	}
	_, err := b.Options("")
	return err
}

// HasDisplay reports whether a window could be shown.
func HasDisplay() bool {
	return runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != ""
}

// Attaches reports whether a running browser is to be used.
func (b *Browser) Attaches() bool { return b.endpoint() != "" }

// endpoint is the attached browser's address with its scheme, or "".
func (b *Browser) endpoint() string {
	address, host := strings.TrimSpace(b.CDPURL), strings.TrimSpace(b.CDPHost)
	_, _, noPort := net.SplitHostPort(host)
	switch _, notPort := strconv.ParseUint(strings.TrimPrefix(address, ":"), 10, 16); {
	case notPort == nil:
		address = "127.0.0.1:" + strings.TrimPrefix(address, ":")
	case address != "":
	case host == "" && b.CDPPort == 0:
		return ""
	case noPort == nil && b.CDPPort == 0 && !strings.Contains(host, "/"):
		address = host
	default:
		address = net.JoinHostPort(cmp.Or(strings.Trim(host, "[]"), "127.0.0.1"), strconv.Itoa(cmp.Or(b.CDPPort, 9222)))
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	return address
}

// Options describes the browser on a profile; empty for a throwaway one.
func (b *Browser) Options(profile string) (cdp.Options, error) { return b.options(profile, nil) }

// WrapOptions describes a browser that another program starts through us, with these arguments.
func (b *Browser) WrapOptions(arguments []string) (cdp.Options, error) {
	// Puppeteer and Playwright pass these, which chrome.Wrap sets itself.
	return b.options(b.Profile(), slices.DeleteFunc(slices.Clone(arguments), func(flag string) bool {
		return flag == "--remote-debugging-port=0" || flag == "--proxy-bypass-list=<-loopback>"
	}))
}

func (b *Browser) options(profile string, moreFlags []string) (cdp.Options, error) {
	flags, proxy, err := b.flagsAndProxy(moreFlags...)
	if err != nil {
		return cdp.Options{}, err
	}
	domains, err := guard.ParseDomains(b.AllowedDomains)
	if err != nil {
		return cdp.Options{}, fmt.Errorf("ALLOWED_DOMAINS holds %w", err)
	}
	options := cdp.Options{
		Chrome: chrome.Options{Path: b.ChromePath, Flags: flags, Profile: profile, Headless: *cmp.Or(b.Headless, new(!HasDisplay())),
			Width: b.ViewportWidth, Height: b.ViewportHeight},
		DataDir: b.DataDir, Progress: os.Stderr, Domains: domains, SnapshotChars: b.SnapshotChars,
		Downloads: cdp.DownloadLimits{Megabytes: b.MaxDownloadMB, Count: b.MaxDownloads},
		Shared:    cdp.WorkspaceOptions{DownloadDir: b.OutputDir, MaxOpenTabs: b.MCPMaxOpenTabs, MaxAttention: b.MCPMaxAttention},
	}
	if endpoint := b.endpoint(); endpoint != "" {
		if options.Attach, err = url.Parse(endpoint); err != nil || options.Attach.Host == "" {
			return options, errors.New("CDP_URL is not an address; give one such as http://127.0.0.1:9222")
		}
	}
	if options.Policy, err = guard.NewPolicy(b.AllowPrivateHosts); err != nil || proxy == "" {
		return options, err
	} else if b.Attaches() {
		return options, errors.New("BROWSER_PROXY cannot be given to a browser that is already running; drop it or the CDP settings")
	}
	if options.Policy.Upstream, err = guard.ParseUpstream(proxy, b.BrowserProxyBypass); err == nil {
		options.Policy.Upstream.ResolvesNames = b.BrowserProxyDNS
	}
	return options, err
}

// flagsAndProxy splits CHROME_FLAGS. A proxy among them goes behind the guard, as BROWSER_PROXY does.
func (b *Browser) flagsAndProxy(more ...string) (flags []string, proxy string, err error) {
	all, err := shlex.Split(b.ChromeFlags)
	if err != nil {
		return nil, "", fmt.Errorf("CHROME_FLAGS cannot be read (%w); check its quotes", err)
	}
	proxy = strings.TrimSpace(b.BrowserProxy)
	for _, flag := range append(all, more...) {
		switch name, value := chrome.SplitFlag(flag); {
		case name != "proxy-server":
			flags = append(flags, flag)
		case value == "":
			return nil, "", errors.New("--proxy-server in CHROME_FLAGS has no address; write --proxy-server=ADDRESS")
		case proxy != "" && proxy != value:
			return nil, "", errors.New("BROWSER_PROXY and --proxy-server in CHROME_FLAGS name different proxies; keep one")
		default:
			proxy = value
		}
	}
	_, err = chrome.CheckFlags(flags)
	return flags, proxy, err
}

// Files says which files an MCP client may touch.
func (b *Browser) Files() tools.Files {
	hint := "only downloads may be uploaded until UPLOAD_DIR names a folder"
	if b.UploadDir != "" {
		hint = "put it in UPLOAD_DIR (" + b.UploadDir + ")"
	}
	return tools.Files{OutputDir: b.OutputDir, UploadDir: b.UploadDir, UploadHint: hint}
}

// Binding returns the settings that a client must share with the process that holds its browser, by name.
func (b *Browser) Binding() map[string]string {
	list := func(entries []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(guard.Entries([]string{strings.ToLower(strings.Join(entries, " "))})))), ",")
	}
	_, proxy, _ := b.flagsAndProxy() // Resolve has checked them
	if proxy != "" {
		proxy = fmt.Sprintf("%x", sha256.Sum256([]byte(proxy))) // it may hold a password
	}
	return map[string]string{
		"BROWSER_PROXY": proxy, "BROWSER_PROXY_BYPASS": list(b.BrowserProxyBypass), "BROWSER_PROXY_DNS": strconv.FormatBool(b.BrowserProxyDNS),
		"MAX_DOWNLOAD_MB": strconv.Itoa(b.MaxDownloadMB), "MAX_DOWNLOADS": strconv.Itoa(b.MaxDownloads),
		"ALLOW_PRIVATE_HOSTS": list(b.AllowPrivateHosts), "ALLOWED_DOMAINS": list(b.AllowedDomains),
		"UPLOAD_DIR": b.UploadDir, "OUTPUT_DIR": b.OutputDir, "CDP_URL, CDP_HOST or CDP_PORT": b.endpoint(),
	}
}
