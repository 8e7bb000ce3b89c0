package task

import (
	"context"
	"errors"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A task has a ticket in the queue from before its state is written until all that follows its end has been done.
// So whatever a crash cuts short is finished by the worker that is handed the ticket next.

const consumerName = "workers"

func ticketSubject(id, conversation string) string {
	if conversation == "" {
		return "queue." + id
	}
	return "queue." + id + "." + keyOf(conversation)
}

// enqueue does nothing for a task that has its ticket.
func (s *Service) enqueue(ctx context.Context, t *Task) error {
	_, err := s.publish(ctx, s.queue, &nats.Msg{Subject: ticketSubject(t.ID, t.Conversation), Data: []byte(t.ID)}, jetstream.WithExpectLastSequencePerSubject(0))
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && strings.Contains(refusal.Description, "maximum messages") {
		return ErrQueueFull
	} else if errors.Is(err, errConflict) {
		return nil
	}
	return err
}

func (s *Service) dequeue(ctx context.Context, t *Task) error {
	return s.purge(ctx, s.queue, ticketSubject(t.ID, t.Conversation))
}

// requeue gives a ticket to a task that has lost its own, as when an operator has purged the stream.
func (s *Service) requeue(ctx context.Context, e entry) error {
	if ticket, err := s.last(ctx, s.queue, ticketSubject(e.id, e.conversation)); ticket != nil || err != nil {
		return err
	}
	t, err := s.read(ctx, e.id)
	if err != nil || t.Status.Final() {
		return err
	}
	return s.enqueue(ctx, t)
}

// openQueue returns the one consumer that all workers pull from.
func (s *Service) openQueue(ctx context.Context) (jetstream.Consumer, error) {
	return s.ask(ctx, func(ctx context.Context) (jetstream.Consumer, error) {
		consumer, err := s.queue.Consumer(ctx, consumerName)
		if !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return consumer, err
		}
		// An embedded store makes it anew at each start, and syncing its state would hold up the other writes.
		return s.queue.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{Durable: consumerName, AckWait: ticketLife, MaxAckPending: -1, MaxWaiting: longestSharedQueue,
			MemoryStorage: !s.shared})
	})
}
