package task

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// chunkSize fits the smallest usual max_payload.
const chunkSize = 512 << 10

// objects is an object store of sealed values, which any NATS client can list. The client's own calls do not bear the loss of a server:
// Put leaves chunks that no deletion finds, and Get makes a consumer that may be placed on the dead one.
type objects struct {
	store  *store
	stream jetstream.Stream
	name   string
}

// description is an object's info. One with a value inline has no chunks, so other clients see it as empty.
type description struct {
	jetstream.ObjectInfo
	Inline []byte `json:"inline,omitempty"`
}

func (o objects) infoSubject(name string) string {
	return "$O." + o.name + ".M." + base64.URLEncoding.EncodeToString([]byte(name))
}

func (o objects) chunkSubject(version string) string { return "$O." + o.name + ".C." + version }

// info returns nil if there is no such object.
func (o objects) info(ctx context.Context, name string) (info *description, err error) {
	message, err := o.store.last(ctx, o.stream, o.infoSubject(name))
	if message == nil {
		return nil, err
	} else if err := json.Unmarshal(message.Data, &info); err != nil || info.Deleted {
		return nil, err
	}
	return info, nil
}

func (o objects) put(ctx context.Context, name string, value any) error {
	earlier, err := o.info(ctx, name)
	if err == nil {
		err = o.add(ctx, name, o.store.seal.Close(value))
	}
	if err != nil || earlier == nil || earlier.Chunks == 0 {
		return err
	}
	return o.store.purge(ctx, o.stream, o.chunkSubject(earlier.NUID))
}

// add is put for a sealed value, and a name that has not been used.
func (o objects) add(ctx context.Context, name string, sealed []byte) error {
	info, digest := description{Name: name, Bucket: o.name, NUID: keyOf(name) + "." + rand.Text()}, sha256.New()
	if o.store.fitsInline(sealed) {
		info.Inline, sealed = sealed, nil
	}
	info.Size = uint64(len(sealed))
	for chunk := range slices.Chunk(sealed, chunkSize) {
		if _, err := o.store.publish(ctx, o.stream, &nats.Msg{Subject: o.chunkSubject(info.NUID), Data: chunk}); err != nil {
			return err
		}
		digest.Write(chunk)
		info.Chunks++
	}
	info.Digest = jetstream.GetObjectDigestValue(digest)
	data, _ := json.Marshal(info)
	_, err := o.store.publish(ctx, o.stream, &nats.Msg{Subject: o.infoSubject(name), Data: data, Header: nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}}})
	return err
}

// get leaves into as it is if there is no such object.
func (o objects) get(ctx context.Context, name string, into any) error {
	for earlier := ""; ; {
		info, err := o.info(ctx, name)
		if info == nil {
			return err
		} else if info.Inline != nil {
			return o.store.seal.Open(info.Inline, into)
		} else if info.NUID == earlier {
			return nil // it is being removed, or has begun to expire
		}
		sealed := make([]byte, 0, info.Size)
		err = o.store.each(ctx, o.stream, o.chunkSubject(info.NUID), 0, func(chunk *jetstream.RawStreamMsg) bool {
			sealed = append(sealed, chunk.Data...)
			return uint64(len(sealed)) < info.Size
		})
		if err != nil {
			return err
		} else if uint64(len(sealed)) == info.Size {
			return o.store.seal.Open(sealed, into)
		}
		earlier = info.NUID // it may have been replaced meanwhile
	}
}

// remove also takes the chunks of writes that were cut short.
func (o objects) remove(ctx context.Context, name string) error {
	info, err := o.info(ctx, name)
	if info != nil {
		if err = o.store.purge(ctx, o.stream, o.chunkSubject(info.NUID)); err == nil {
			err = o.store.purge(ctx, o.stream, o.infoSubject(name))
		}
	}
	if err != nil {
		return err
	}
	strays := o.chunkSubject(keyOf(name) + ".*")
	if stray, err := o.store.last(ctx, o.stream, strays); stray == nil {
		return err
	}
	return o.store.purge(ctx, o.stream, strays)
}
