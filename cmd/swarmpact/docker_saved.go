package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

// saved is a file of Docker's output.
type saved struct {
	name    string
	command string // how to make one
}

// The commands that print what the tool reads.
const (
	infoCommand    = "docker info --format '{{json .}}'"
	nodesCommand   = "docker node inspect $(docker node ls -q)"
	serviceCommand = "docker service inspect SERVICE"
	tasksCommand   = "docker inspect $(docker service ps -q SERVICE)"
)

// savedObject is one object of such a file.
type savedObject struct {
	text    json.RawMessage
	members map[string]json.RawMessage
}

func (o savedObject) has(name string) bool { return o.members[name] != nil }

// engineError returns the message of an engine's error body, or "" for any other object.
func (o savedObject) engineError() (message string) {
	if len(o.members) == 1 {
		_ = json.Unmarshal(o.members["message"], &message) // anything else leaves it empty
	}
	return message
}

var errEmpty = errors.New("is empty")

// each calls take for every object in the file, which may hold one, one on each line, or arrays of them.
func (s saved) each(cmd *cobra.Command, take func(savedObject) error) error {
	data, err := readText(cmd, s.name)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return s.refuse(errEmpty)
	}
	values := json.NewDecoder(bytes.NewReader(data))
	for rest := data; len(rest) > 0; rest = bytes.TrimSpace(data[values.InputOffset():]) {
		if err := eachObject(values, bytes.TrimSpace(rest)[0] == '[', take); err != nil {
			if _, bad := errors.AsType[*json.SyntaxError](err); bad || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
				after := bytes.TrimLeft(data[values.InputOffset():], ", \t\r\n")
				err = fmt.Errorf("is not JSON, in the value that starts on line %d: %w", 1+bytes.Count(data[:len(data)-len(after)], []byte("\n")), err)
			}
			return s.refuse(err)
		}
	}
	return nil
}

// eachObject reads the next object, or the next array of objects.
func eachObject(values *json.Decoder, isArray bool, take func(savedObject) error) error {
	if !isArray {
		var o savedObject
		if err := values.Decode(&o.text); err != nil {
			return err
		}
		if json.Unmarshal(o.text, &o.members) != nil || o.members == nil {
			return errors.New("has a value that is not an object")
		}
		return take(o)
	}
	if _, err := values.Token(); err != nil {
		return err
	}
	for values.More() {
		if err := eachObject(values, false, take); err != nil {
			return err
		}
	}
	_, err := values.Token()
	return err
}

// one returns the file's only object.
func (s saved) one(cmd *cobra.Command) (only savedObject, err error) {
	err = s.each(cmd, func(o savedObject) error {
		if only.text != nil {
			return errors.New("has more than one object")
		}
		only = o
		return nil
	})
	if err == nil && only.text == nil {
		err = s.refuse(errors.New("has no object"))
	}
	return only, err
}

func (s saved) refuse(cause error) error {
	return invalid(fmt.Errorf("%s %w\nIt should be the output of: %s", displayName(s.name), cause, s.command))
}
