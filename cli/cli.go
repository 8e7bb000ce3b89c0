// Package cli is the command line: its grammar, each command's work, and the
// terminal's view of a run. Start at Main.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
	"golang.org/x/term"

	"browseragent/daemon"
	"browseragent/settings"
	"browseragent/version"
)

// program is the grammar. The tools' commands are added to it from their definitions.
type program struct {
	settings.Browser `embed:"" group:"Browser settings"`

	Version kong.VersionFlag `help:"Print the version."`

	Run        runCommand        `cmd:"" help:"Do one task. Steps go to stderr, the answer to stdout."`
	Replay     replayCommand     `cmd:"" help:"Repeat a recorded run, with the model only where it is needed."`
	Export     exportCommand     `cmd:"" help:"Save a run as one HTML file that opens offline."`
	Serve      serveCommand      `cmd:"" help:"Serve A2A, chat completions, REST and MCP."`
	MCP        mcpCommand        `cmd:"" name:"mcp" help:"Serve the browser tools over MCP on stdio."`
	Login      loginCommand      `cmd:"" help:"Open the kept profile for a person to sign in."`
	Install    installCommand    `cmd:"" help:"Find a browser or download one, and check that it starts."`
	Doctor     doctorCommand     `cmd:"" help:"Check the folders, the browser, the model and the ports, and say how to mend each."`
	Chrome     chromeCommand     `cmd:"" help:"Start Chrome for Puppeteer or Playwright, with the guard, the console and the tools."`
	Completion completionCommand `cmd:"" help:"Print the line that sets up a shell's completion."`
	Status     statusCommand     `cmd:"" help:"Describe the background browser."`
	Stop       stopCommand       `cmd:"" help:"End the background browser."`
	Daemon     daemonCommand     `cmd:"" hidden:""`
}

// errReported ends a command whose failure has already been printed.
var errReported = errors.New("reported")

// Main runs a command line and returns its exit code.
func Main(ctx context.Context, arguments []string) int {
	for _, group := range settings.Groups {
		settings.NormalizeEnv(group)
	}
	var p program
	if line := os.Getenv("COMP_LINE"); line != "" {
		arguments = strings.Fields(line)
	}
	parser := kong.Must(&p, append(toolCommands(arguments),
		kong.Name("browser-agent"), kong.Description("Does tasks in Chrome, and serves its browser tools."), kong.Vars{"version": version.String()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}), kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(&p.Browser),
		kong.KindMapper(reflect.Bool, switchMapper{}),
		kong.TypeMapper(reflect.TypeFor[verbatim](), kong.MapperFunc(decodeVerbatim)),
	)...)
	kongplete.Complete(parser)
	if len(arguments) == 0 {
		arguments = []string{"--help"}
	}
	command, err := parser.Parse(protectNumbers(arguments))
	if err != nil {
		fmt.Fprintf(os.Stderr, "browser-agent: %v; see browser-agent --help\n", err)
		return 2
	}
	if !slices.Contains([]string{daemon.Command, "doctor", "completion"}, command.Selected().Name) {
		err = p.Resolve()
	}
	if err == nil {
		err = command.Run()
	}
	switch {
	case err == nil:
		return 0
	case !errors.Is(err, errReported):
		tellUser("browser-agent: " + err.Error() + ".")
	}
	if ctx.Err() != nil {
		return 130
	}
	return 1
}

// switchMapper lets a flag's value be on or off, as a variable's may.
type switchMapper struct{}

func (switchMapper) IsBool() bool { return true }

func (switchMapper) Decode(ctx *kong.DecodeContext, target reflect.Value) (err error) {
	on := true
	if ctx.Scan.Peek().Type == kong.FlagValueToken {
		on, err = settings.OnOrOff("it", fmt.Sprint(ctx.Scan.Pop().Value))
	}
	target.SetBool(on)
	return err
}

// harmless removes the control characters with which a page's text could drive a terminal.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func tellUser(text string) {
	if text != "" {
		fmt.Fprintln(os.Stderr, harmless(text))
	}
}

// output prints a command's result, exactly as it is unless a terminal shows it.
func output(text string) {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		text = harmless(text)
	}
	if text != "" {
		fmt.Println(text)
	}
}

func outputJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func atTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }
