package cdp

import (
	"strings"

	"github.com/go-rod/rod/lib/proto"
)

// Surroundings are what a workspace's pages are told about where they are. Zero values leave the browser's own.
type Surroundings struct {
	Locale, Timezone string
	Width, Height    int
	Scale            float64
}

// Credentials answer HTTP authentication at one origin.
type Credentials struct{ Origin, Username, Password string }

// surround applies the workspace's surroundings to a tab's page or frame.
func (s *session) surround() {
	t := s.tab
	around := t.workspace.options.Surroundings
	s.disguise(around.Locale)
	if around.Locale != "" {
		s.send(proto.EmulationSetLocaleOverride{Locale: strings.ReplaceAll(around.Locale, "-", "_")})
	}
	if around.Timezone != "" {
		s.send(proto.EmulationSetTimezoneOverride{TimezoneID: around.Timezone})
	}
	if s != t.session {
		return
	}
	// The page then draws and takes keys even when it is in the background.
	s.send(proto.EmulationSetFocusEmulationEnabled{Enabled: true})
	if around.Width == 0 && t.browser.headless() {
		around.Width, around.Height = t.browser.options.Chrome.Width, t.browser.options.Chrome.Height
	}
	if around.Width > 0 {
		s.send(proto.EmulationSetDeviceMetricsOverride{Width: around.Width, Height: around.Height, DeviceScaleFactor: around.Scale})
	}
}
