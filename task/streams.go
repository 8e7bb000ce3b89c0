package task

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// This file reads and writes streams. Every read goes to the stream's leader, so it sees what any node has written.

// errConflict says that a subject's last message was not the expected one.
var errConflict = errors.New("another write came first")

// publish stores a message once, however often it has to be sent. One without an id is given one.
func (s *store) publish(ctx context.Context, stream jetstream.Stream, message *nats.Msg, options ...jetstream.PublishOpt) (number uint64, err error) {
	s.reserve.adjust()
	if message.Header == nil {
		message.Header = nats.Header{}
	}
	if message.Header.Get(jetstream.MsgIDHeader) == "" {
		message.Header.Set(jetstream.MsgIDHeader, rand.Text())
	}
	tries := 0
	err = s.try(ctx, func(ctx context.Context) error {
		tries++
		receipt, err := s.js.PublishMsg(ctx, message, options...)
		if err == nil {
			number = receipt.Sequence
		}
		return err
	})
	if codeOf(err) != server.JSStreamWrongLastSequenceErrF {
		return number, err
	} else if tries == 1 {
		return 0, errConflict
	}
	// A server on its own checks the expectation before the id, so an earlier try may be what is in the way.
	last, err := s.last(ctx, stream, message.Subject)
	if err != nil {
		return 0, err
	} else if last == nil || last.Header.Get(jetstream.MsgIDHeader) != message.Header.Get(jetstream.MsgIDHeader) {
		return 0, errConflict
	}
	return last.Sequence, nil
}

func noneIfMissing(message *jetstream.RawStreamMsg, err error) (*jetstream.RawStreamMsg, error) {
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return message, err
}

// last returns a subject's newest message, or nil.
func (s *store) last(ctx context.Context, stream jetstream.Stream, subject string) (*jetstream.RawStreamMsg, error) {
	return noneIfMissing(s.ask(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return stream.GetLastMsgForSubject(ctx, subject)
	}))
}

// each calls handle for the messages of a subject after a number, until there are no more or it returns false.
func (s *store) each(ctx context.Context, stream jetstream.Stream, subject string, after uint64, handle func(*jetstream.RawStreamMsg) bool) error {
	for {
		message, err := noneIfMissing(s.ask(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
			return stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(subject))
		}))
		if err != nil || message == nil || !handle(message) {
			return err
		}
		after = message.Sequence
	}
}

func (s *store) purge(ctx context.Context, stream jetstream.Stream, subject string) error {
	return s.try(ctx, func(ctx context.Context) error { return stream.Purge(ctx, jetstream.WithPurgeSubject(subject)) })
}

// subscribe calls handle for what is sent to a subject until leave is called.
func (s *store) subscribe(subject string, handle nats.MsgHandler) (leave func()) {
	subscription, _ := s.conn.Subscribe(subject, handle) // both fail only once the connection has closed
	return func() { _ = subscription.Unsubscribe() }
}

// follow calls handle for each message of the log's subject after a number, until ctx ends or handle returns false.
// A reader asks for each message when it is ready for it, so a slow one holds nothing up and nothing in memory.
func (s *store) follow(ctx context.Context, subject string, after uint64, handle func(number uint64, data []byte) bool) error {
	stored := make(chan struct{}, 1)
	defer s.subscribe("stored."+subject, func(*nats.Msg) {
		select {
		case stored <- struct{}{}:
		default:
		}
	})()
	for more := true; ; {
		err := s.each(ctx, s.log, subject, after, func(message *jetstream.RawStreamMsg) bool {
			after, more = message.Sequence, handle(message.Sequence, message.Data)
			return more
		})
		// A task outlasts a store that does not answer, and so does the wait for it.
		if err != nil && (!errors.Is(err, ErrUnreachable) || s.open.Err() != nil) || !more {
			return err
		}
		select {
		case <-stored:
		case <-time.After(tryLimit): // the news is not sent again after a lost connection
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
