package task

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"browseragent/agent"
)

// This file makes the store's streams, and refuses a store that is not ours to read.

// Format is the version of what a new store holds. An older store keeps its own, since a fleet's nodes are of two releases during an upgrade.
const Format = 2

// largestInline keeps a task's state small, which is written at each step.
const largestInline = 16 << 10

// fitsInline reports whether a sealed value may lie in the message that would point to it, which saves synced writes. Format 1 has no such values.
func (s *store) fitsInline(sealed []byte) bool { return s.format > 1 && len(sealed) <= largestInline }

// checkMarks refuses a store of a newer format, and a fleet's under another key.
func (s *store) checkMarks(ctx context.Context) error {
	stream, err := s.find(ctx, "KV_tasks")
	if stream == nil {
		return err
	}
	tasks := bucket{s, stream, "tasks"}
	stored, _, err := tasks.get(ctx, "format")
	if s.format, _ = strconv.Atoi(string(stored)); s.format > Format {
		return fmt.Errorf("it has format %d, but this program reads up to %d; upgrade browser-agent", s.format, Format)
	} else if err != nil {
		return err
	}
	proof, _, err := tasks.get(ctx, "key")
	if proof != nil && s.seal.Open(proof, new(bool)) != nil {
		return errors.New("its nodes have another STORE_KEY; give every node the same one")
	}
	return err
}

// mark records the format and a fleet's key, unless another node was first.
func (s *store) mark(ctx context.Context) error {
	marks := map[string][]byte{"format": []byte(strconv.Itoa(Format))}
	if s.shared {
		marks["key"] = s.seal.Close(true)
	}
	for key, value := range marks {
		if _, err := s.tasks.swap(ctx, key, value, 0); err != nil && !errors.Is(err, errConflict) {
			return err
		}
	}
	return s.checkMarks(ctx)
}

func (s *store) declare(ctx context.Context) error {
	err := s.checkMarks(ctx)
	replicas := wantedReplicas
	stream := func(config jetstream.StreamConfig) (made jetstream.Stream) {
		if err == nil {
			made, err = s.ensure(ctx, config, &replicas)
		}
		return made
	}
	// Buckets have the standard layouts but for direct reads, which any replica answers, however far behind.
	newBucket := func(name string, life time.Duration) bucket {
		return bucket{s, stream(jetstream.StreamConfig{Name: "KV_" + name, Subjects: []string{"$KV." + name + ".>"}, MaxAge: life,
			MaxMsgsPerSubject: 1, AllowRollup: true, DenyDelete: true, Discard: jetstream.DiscardNew}), name}
	}
	newObjects := func(name string, life time.Duration) objects {
		return objects{s, stream(jetstream.StreamConfig{Name: "OBJ_" + name, Subjects: []string{"$O." + name + ".C.>", "$O." + name + ".M.>"}, MaxAge: life,
			AllowRollup: true, Discard: jetstream.DiscardNew}), name}
	}
	if s.tasks = newBucket("tasks", 0); err == nil {
		err = s.mark(ctx)
	}
	queue := jetstream.StreamConfig{Name: "queue", Subjects: []string{"queue.>"}, Retention: jetstream.WorkQueuePolicy, MaxMsgs: longestQueue, Discard: jetstream.DiscardNew}
	if s.shared {
		queue.MaxMsgs, s.runs = longestSharedQueue, newObjects("runs", 0)
	}
	s.queue = stream(queue)
	s.log = stream(jetstream.StreamConfig{Name: "log", Subjects: []string{"events.*", "inbox.*"},
		RePublish: &jetstream.RePublish{Source: "*.*", Destination: "stored.$1.$2", HeadersOnly: true}})
	s.keys, s.jobs, s.threads = newBucket("keys", keyLife), newObjects("jobs", 0), newObjects("conversations", agent.ConversationLife)
	if err == nil && s.shared && replicas < wantedReplicas {
		slog.Warn("NATS has fewer than three servers, so the fleet stops when one of them does", "replicas", replicas)
	}
	if err == nil && s.conn.MaxPayload() < largestMessage {
		slog.Warn("a task whose history outgrows the max_payload of NATS will fail; set that to 8MB", "max_payload", s.conn.MaxPayload())
	}
	return err
}

// find returns nil if there is no such stream.
func (s *store) find(ctx context.Context, name string) (jetstream.Stream, error) {
	return s.ask(ctx, func(ctx context.Context) (jetstream.Stream, error) {
		stream, err := s.js.Stream(ctx, name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil, nil
		}
		return stream, err
	})
}

// ensure makes a stream with as many replicas as can be had, and lowers that number for the next one. What an operator has tuned in an existing stream stays.
func (s *store) ensure(ctx context.Context, config jetstream.StreamConfig, replicas *int) (jetstream.Stream, error) {
	stream, err := s.find(ctx, config.Name)
	if err != nil {
		return nil, err
	} else if stream != nil {
		subjects := config.Subjects
		config = stream.CachedInfo().Config
		if config.Replicas >= *replicas && !config.AllowDirect && config.Subjects[0] == subjects[0] {
			return stream, nil
		}
		config.Subjects, config.AllowDirect = subjects, false
	}
	for had := config.Replicas; ; *replicas-- {
		config.Replicas = max(had, *replicas)
		// The tries give the third server of a new cluster time to start.
		stream, err = s.ask(ctx, func(ctx context.Context) (jetstream.Stream, error) { return s.js.CreateOrUpdateStream(ctx, config) })
		if code := codeOf(err); *replicas == 1 || code != server.JSStreamReplicasNotSupportedErr && code != server.JSClusterNoPeersErrF {
			return stream, err
		}
	}
}
