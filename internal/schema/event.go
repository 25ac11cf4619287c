package schema

import (
	"bytes"
	"time"

	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// NewOutboxSwap returns the swap that inserts event into OutboxTable. The row is the event's time, then JSON.
func NewOutboxSwap(event laureltype.Event) store.Swap {
	return store.Swap{Table: OutboxTable, Key: event.ID, New: append(appendInt64s(nil, event.Timestamp.UnixMicro()), encodeJSON(event)...)}
}

// DecodeEvent decodes a row of OutboxTable.
func DecodeEvent(row []byte) (laureltype.Event, error) {
	return decodeJSON[laureltype.Event](row[OutboxTable.OrderLen:], "an event")
}

// EncodeWebhook returns a row of WebhooksTable.
func EncodeWebhook(webhook laureltype.Webhook) []byte { return encodeJSON(webhook) }

// DecodeWebhook decodes a row of WebhooksTable.
func DecodeWebhook(row []byte) (laureltype.Webhook, error) {
	return decodeJSON[laureltype.Webhook](row, "a webhook")
}

// The sort key of a row of DeliveriesTable is the receiver padded with NULs, a DeliveryState, a partition and
// a time. JSON follows. These are the lengths of the key up to the end of each part.
const (
	DeliveryReceiverPrefixLen  = 19
	DeliveryStatePrefixLen     = DeliveryReceiverPrefixLen + 1
	DeliveryPartitionPrefixLen = DeliveryStatePrefixLen + 8
)

// DeliveryState is the section of a receiver's queue that a delivery is in.
type DeliveryState byte

// The states of a delivery.
const (
	// DeliveryNew is ordered by event time, so that the oldest can be dropped.
	DeliveryNew DeliveryState = iota
	// DeliveryReady has one partition per board, each ordered by event time.
	DeliveryReady
	// DeliveryRetrying is ordered by the time of the next attempt.
	DeliveryRetrying
	// DeliveryFailed is ordered by the time of the last attempt.
	DeliveryFailed
	// DeliveryStateCount is the number of states.
	DeliveryStateCount
)

// DeliveryKey returns the key of a row of DeliveriesTable.
func DeliveryKey(receiver, eventID string) string { return receiver + " " + eventID }

// DeliveryReceiverPrefix returns the sort key prefix of all deliveries to receiver.
func DeliveryReceiverPrefix(receiver string) []byte {
	padded := make([]byte, DeliveryReceiverPrefixLen)
	copy(padded, receiver)
	return padded
}

// DecodeDeliveryReceiver undoes DeliveryReceiverPrefix.
func DecodeDeliveryReceiver(prefix []byte) string { return string(bytes.TrimRight(prefix, "\x00")) }

// DeliveryStatePrefix returns the sort key prefix of the deliveries to receiver that are in state.
func DeliveryStatePrefix(receiver string, state DeliveryState) []byte {
	return append(DeliveryReceiverPrefix(receiver), byte(state))
}

// EncodeDelivery returns a row of DeliveriesTable that sorts at sortTime within its state and partition.
func EncodeDelivery(receiver string, delivery *laureltype.Delivery, state DeliveryState, sortTime time.Time) []byte {
	var partition uint64
	if state == DeliveryReady {
		partition = rank.HashKey(delivery.Event.Data.Board)
	}
	row := appendInt64s(DeliveryStatePrefix(receiver, state), int64(partition), sortTime.UnixMicro())
	return append(row, encodeJSON(delivery)...)
}

// DecodeDelivery decodes the JSON of a row of DeliveriesTable.
func DecodeDelivery(row []byte) (laureltype.Delivery, error) {
	return decodeJSON[laureltype.Delivery](row[DeliveriesTable.OrderLen:], "a delivery")
}

// DecodeDeliverySortKey decodes the state and the time of a row of DeliveriesTable.
func DecodeDeliverySortKey(row []byte) (state DeliveryState, sortTime int64) {
	return DeliveryState(row[DeliveryReceiverPrefixLen]), readInt64(row, DeliveryPartitionPrefixLen)
}
