package task

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// This file connects a door with the node that has a task's browser. What passes is sealed, since a person types passwords there.

const (
	linePiece = 256 << 10
	// lineLimit is how long one end waits for the other to take a piece.
	lineLimit = 5 * time.Second
)

// ErrNoBrowser says that no worker has a task now.
var ErrNoBrowser = errors.New("the task has no browser now")

// Line carries messages of any size, in order, between two nodes. It ends when either stops answering.
type Line struct {
	store     *store
	own, peer string // subjects
	life      context.Context
	hangUp    context.CancelFunc
	incoming  chan []byte
	sending   sync.Mutex
	parts     sync.WaitGroup
}

type piece struct {
	Data      []byte
	More, Bye bool
}

// OnVisit sets what serves the lines that doors open to this node's tasks.
func (s *Service) OnVisit(serve func(ctx context.Context, id string, line *Line)) {
	s.visit.Store(&serve)
}

// Visit opens a line to the worker of a task.
func (s *Service) Visit(ctx context.Context, id string) (*Line, error) {
	t, err := s.read(ctx, id)
	if err != nil {
		return nil, err
	} else if t.claim == "" || t.Status.Final() {
		return nil, ErrNoBrowser
	}
	name := "line." + rand.Text()
	line := s.newLine(ctx, name+".door", name+".worker")
	if line.request(claimSubject(t.claim), name) != nil {
		line.Close()
		return nil, ErrNoBrowser
	}
	return line, nil
}

// admitter takes the visits to a task, which end with ctx.
func (s *Service) admitter(ctx context.Context, id string) nats.MsgHandler {
	return func(message *nats.Msg) {
		var name string
		serve := s.visit.Load()
		if serve == nil || s.seal.Open(message.Data, &name) != nil {
			return
		}
		line := s.newLine(ctx, name+".worker", name+".door")
		_ = message.Respond(nil) // or else the line finds nobody, and ends
		s.visits.start(func() {
			defer line.Close()
			(*serve)(line.life, id, line)
		})
	}
}

func (s *store) newLine(ctx context.Context, own, peer string) *Line {
	l := &Line{store: s, own: own, peer: peer, incoming: make(chan []byte, 16)}
	l.life, l.hangUp = context.WithCancel(ctx)
	var gathered []byte
	leave := s.bePresent(own, func(message *nats.Msg) {
		var p piece
		if s.seal.Open(message.Data, &p) != nil || p.Bye {
			l.hangUp()
			return
		}
		if gathered = append(gathered, p.Data...); !p.More {
			select {
			case l.incoming <- gathered:
			case <-l.life.Done():
			}
			gathered = nil
		}
		_ = message.Respond(nil) // or else the other end hangs up
	})
	l.parts.Go(func() {
		for pause(l.life, tryLimit) && s.isPresent(l.life, peer) {
		}
		l.hangUp()
		leave()
		_ = s.conn.Publish(peer, s.seal.Close(piece{Bye: true})) // or else it notices by itself
	})
	return l
}

func (l *Line) request(subject string, value any) error {
	limited, cancel := context.WithTimeout(l.life, lineLimit)
	defer cancel()
	_, err := l.store.conn.RequestWithContext(limited, subject, l.store.seal.Close(value))
	return err
}

// Send returns when the other end has the message.
func (l *Line) Send(message []byte) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	left := len(message)
	for data := range slices.Chunk(message, linePiece) {
		left -= len(data)
		if err := l.request(l.peer, piece{Data: data, More: left > 0}); err != nil {
			l.hangUp()
			return err
		}
	}
	return nil
}

// Receive waits for a message.
func (l *Line) Receive() ([]byte, error) {
	select {
	case message := <-l.incoming:
		return message, nil
	case <-l.life.Done():
		return nil, l.life.Err()
	}
}

// Close ends the line at both ends.
func (l *Line) Close() {
	l.hangUp()
	l.parts.Wait()
}
