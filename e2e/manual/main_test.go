// Package manual_test follows the manual as a new user would.
package manual_test

import (
	"os"
	"path/filepath"
	"testing"

	. "browseragent/testkit"
)

func TestMain(m *testing.M) { BuildAndRun(m) }

// installed is a user with the program on the PATH.
func installed(t *testing.T, env ...string) *User {
	return NewUser(t, env...).With("PATH=" + filepath.Dir(Binary) + ":" + os.Getenv("PATH"))
}

func TestShellsCompleteCommandsAndFlags(t *testing.T) {
	u := installed(t)
	for line, want := range map[string]string{"browser-agent doc": "doctor\n", "browser-agent screenshot --full": "--full-page\n", "browser-agent completion z": "zsh\n"} {
		Equal(t, u.With("COMP_LINE="+line).OK(), want)
	}
	Contains(t, u.StartOther(nil, "bash", "-c", `eval "$(browser-agent completion bash)"; complete -p browser-agent`).Wait().Stdout, "-C 'browser-agent' browser-agent")
	Contains(t, u.Fails("completion", "tcsh"), `"bash","zsh","fish"`)
}
