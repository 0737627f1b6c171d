package server

import (
	"bytes"
	"encoding/json"
	"errors"
)

// A Description is the answer about one definition: its own members, and then its state and status.
type Description struct {
	State  string // only for a query or a view
	Status Status

	definition []byte // an open object

	// Of the definition, when a description is read.
	Name                 string
	IsKeyed, IsBroadcast bool
}

// IsHome reports whether it is that of a query or a window that only the home partition answers.
func (d *Description) IsHome() bool {
	return d.Status.Partitions == "home"
}

// Append appends the description as JSON.
func (d *Description) Append(text []byte) []byte {
	if text = append(text, d.definition...); d.State != "" {
		text = append(text, `,"state":"`+d.State+`"`...)
	}
	return append(append(append(text, `,"status":`...), bytes.TrimSpace(encodeJSON(d.Status))...), '}')
}

// UnmarshalJSON reads what [Description.Append] wrote.
func (d *Description) UnmarshalJSON(text []byte) error {
	var members struct {
		Name, State string
		Status      json.RawMessage
		PartitionBy []string `json:"partition_by"`
		Broadcast   bool
	}
	if err := json.Unmarshal(text, &members); err != nil {
		return err
	}
	definition, found := bytes.CutSuffix(text, []byte(`,"status":`+string(members.Status)+"}"))
	if !found {
		return errors.New("a description does not end with its status")
	}
	*d = Description{
		State: members.State, definition: bytes.Clone(bytes.TrimSuffix(definition, []byte(`,"state":"`+members.State+`"`))),
		Name: members.Name, IsKeyed: len(members.PartitionBy) > 0, IsBroadcast: members.Broadcast,
	}
	return json.Unmarshal(members.Status, &d.Status)
}
