package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/rule"
)

const journalVersion = 1

// journalFile is the JSON of a journal.
type journalFile struct {
	Version int      `json:"version"`
	NodeID  string   `json:"nodeId"`
	Actions []record `json:"actions"`
}

// journal keeps a ledger's records in the state directory.
type journal struct {
	dir, nodeID string
	lock        *os.File // the directory, while the journal is open
}

func (j *journal) path() string { return filepath.Join(j.dir, "journal.json") }

// open locks the directory and returns the records. It writes no file, so that a node with a full disk
// still reports.
func (j *journal) open() (records []record, err error) {
	if err = os.MkdirAll(j.dir, 0o700); err == nil {
		j.lock, err = openLocked(j.dir, os.O_RDONLY)
	}
	if err == nil {
		if records, err = j.read(); err != nil {
			j.close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrJournal, err)
	}
	return records, nil
}

func (j *journal) close() { unlock(j.lock) }

func (j *journal) read() ([]record, error) {
	data, err := os.ReadFile(j.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file journalFile
	err = json.Unmarshal(data, &file) // it fills in Version even if another member has changed its type
	if file.Version > journalVersion {
		return nil, fmt.Errorf("%s has version %d, and this agent reads up to %d", j.path(), file.Version, journalVersion)
	}
	if err == nil {
		err = file.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); delete it to start without the results that it holds", j.path(), err)
	}
	if file.NodeID != j.nodeID { // a copied disk, or a node that was enrolled again: the ids are another's
		return nil, nil
	}
	return file.Actions, nil
}

func (f journalFile) check() error {
	if f.Version < 1 || !rule.ID(f.NodeID) || f.Actions == nil {
		return errors.New("it needs a version, a node id and a list of actions")
	}
	for i, r := range f.Actions {
		open := (r.Stage == claimed || r.Stage == started || r.Stage == deferred) && !r.ended()
		done := (r.Stage == finished || r.Stage == posted) && (r.Status == contract.NodeActionStatusSucceeded || r.Status == contract.NodeActionStatusFailed)
		if !rule.ID(r.ID) || (r.ClaimID != "" && !rule.ID(r.ClaimID)) || !rule.Text(r.Text) || (!open && !done) {
			return fmt.Errorf("actions[%d] is not valid", i)
		}
	}
	return nil
}

// write replaces the journal. After a crash or a power cut, it is the old one or the new one.
func (j *journal) write(records []record) error {
	data, _ := json.MarshalIndent(journalFile{journalVersion, j.nodeID, append([]record{}, records...)}, "", "\t") // strings always encode
	next := j.path() + ".new"
	f, err := os.OpenFile(next, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		if _, err = f.Write(append(data, '\n')); err == nil {
			err = f.Sync()
		}
		err = errors.Join(err, f.Close())
	}
	if err == nil {
		err = os.Rename(next, j.path())
	}
	if err == nil {
		err = j.lock.Sync()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrJournal, err)
	}
	return nil
}
