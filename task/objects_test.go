package task

import (
	"strings"
	"testing"

	"browseragent/testkit"
)

func TestAnObjectMayGrowOutOfItsInfoAndBack(t *testing.T) {
	s, err := openStore(t.Context(), t.TempDir(), "key", Cluster{})
	testkit.Must(t, err)
	defer s.close()
	messages := func() uint64 {
		info, err := s.threads.stream.Info(t.Context())
		testkit.Must(t, err)
		return info.State.Msgs
	}
	for _, step := range []struct {
		size     int
		messages uint64
	}{{10, 1}, {largestInline, 2}, {chunkSize, 3}, {20, 1}, {30, 1}} {
		var found string
		testkit.Must(t, s.threads.put(t.Context(), "name", strings.Repeat("x", step.size)))
		testkit.Must(t, s.threads.get(t.Context(), "name", &found))
		testkit.Equal(t, len(found), step.size)
		testkit.Equal(t, messages(), step.messages)
	}
	testkit.Must(t, s.threads.remove(t.Context(), "name"))
	testkit.Equal(t, messages(), 0)
}
