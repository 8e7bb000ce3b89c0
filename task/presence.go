package task

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
)

// answerLimit is how long a node that lives takes to say so.
const answerLimit = time.Second

// bePresent answers isPresent for a subject, on any node, until leave is called. Messages with a body go to handle.
func (s *store) bePresent(subject string, handle nats.MsgHandler) (leave func()) {
	return s.subscribe(subject, func(message *nats.Msg) {
		if len(message.Data) > 0 && handle != nil {
			handle(message)
		} else {
			_ = message.Respond(nil) // the asker then takes us for gone
		}
	})
}

// isPresent is true also when this node cannot ask.
func (s *store) isPresent(ctx context.Context, subject string) bool {
	limited, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	_, err := s.conn.RequestWithContext(limited, subject, nil)
	return ctx.Err() != nil || !errors.Is(err, nats.ErrNoResponders) && !errors.Is(err, context.DeadlineExceeded)
}
