package manual_test

import (
	"bytes"
	"fmt"
	"image/png"
	"net"
	"strings"
	"testing"

	. "browseragent/testkit"
)

// seeing names the colours of a picture's halves.
func seeing(p Prompt) any {
	if len(p.Images) == 0 {
		return "ready"
	}
	picture, _ := png.Decode(bytes.NewReader(p.Images[0]))
	said := ""
	for _, x := range []int{1, picture.Bounds().Dx() - 1} {
		r, g, b, _ := picture.At(x, 1).RGBA()
		said += map[[3]bool]string{{true, false, false}: "Red ", {false, true, false}: "Green ", {false, false, true}: "Blue ", {true, true, false}: "Yellow "}[[3]bool{r > 0, g > 0, b > 0}]
	}
	return said
}

func TestDoctorFindsASoundMachineSound(t *testing.T) {
	model := NewModel(t, seeing)
	u := NewUser(t, model.Env()...).With("PORT="+FreePort(t), "HTTP_PORT=off")
	Contains(t, u.OK("doctor"), "ok       folders", "draws a page", "saw the picture", "serve can listen")
	Equal(t, len(model.Prompts()), 1)

	u.With("HTTP_PORT=0").Serve()
	Contains(t, u.With("VISION=off").OK("doctor"), "a running `browser-agent serve` answers", "with no picture")
	blind := Reply{Body: u.With(NewModel(t, func(Prompt) any { return "I see no picture." }).Env()...).OK("doctor", "--json")}
	Equal(t, blind.Get("2.status"), "warning")
	Contains(t, blind.Get("2.text"), "VLM_MODEL", "VISION=off")
}

func TestDoctorNamesEveryFaultAtOnce(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer taken.Close()
	u := NewUser(t)
	outcome := u.With("DATA_DIR="+u.Write("file", "")+"/data", "CHROME_PATH=/no/chrome", "VLM_URL=http://127.0.0.1:"+FreePort(t),
		fmt.Sprint("PORT=", taken.Addr().(*net.TCPAddr).Port)).Run("doctor")
	Equal(t, outcome.Code, 1)
	Equal(t, strings.Count(outcome.Stdout, "failed "), 4)
	Contains(t, outcome.Stdout, "set DATA_DIR", "set CHROME_PATH", "VLM_URL", "set PORT")
}
