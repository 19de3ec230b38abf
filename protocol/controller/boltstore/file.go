package boltstore

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/swarmpact/swarmpact/protocol/controller"
)

// errUnchanged ends a bbolt transaction that has nothing to write.
var errUnchanged = errors.New("nothing to write")

// file is an open bbolt file. It is not safe for concurrent use.
type file struct {
	db     *bbolt.DB
	lastTx int   // the id of the last transaction that was read or written
	broken error // once set, nothing more is written
	stuck  bool  // bbolt panicked while it held its lock, so closing it would hang
}

// openFile checks and loads the file read-only, since opening it for writing already trusts its pages.
func openFile(path string, lockTimeout time.Duration) (*file, *controller.MemoryStore, error) {
	records, lastTx, blank := controller.NewMemoryStore(), firstTx, true
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		err := view(path, lockTimeout, func(tx *bbolt.Tx) error {
			lastTx, blank = tx.ID(), isBlank(tx)
			if err := checkPages(tx); err != nil || blank {
				return err
			}
			c, err := openContents(tx)
			if err != nil {
				return err
			}
			return c.readAll(records)
		})
		if errors.Is(err, controller.ErrStoredFormat) && isUnfinished(path) {
			lastTx, blank, err = firstTx, true, os.Truncate(path, 0)
		}
		if err != nil {
			return nil, nil, err
		}
	}

	db, err := openBolt(path, bbolt.Options{Timeout: lockTimeout, FreelistType: bbolt.FreelistMapType})
	if err != nil {
		return nil, nil, err
	}
	f := &file{db: db, lastTx: lastTx}
	if blank {
		err = cmp.Or(f.update(createContents), syncDir(filepath.Dir(path)))
	} else {
		// This fails if another store wrote to the file between the two opens. It also syncs what a killed
		// process wrote last, before anybody reads it.
		err = f.update(upgradeContents)
	}
	if err != nil {
		f.broken = err // so that closing writes nothing
		_ = f.close()
		return nil, nil, err
	}
	return f, records, nil
}

func view(path string, lockTimeout time.Duration, read func(*bbolt.Tx) error) error {
	db, err := openBolt(path, bbolt.Options{ReadOnly: true, Timeout: lockTimeout})
	if err != nil {
		return err
	}
	return cmp.Or(db.View(read), db.Close())
}

func openBolt(path string, options bbolt.Options) (*bbolt.DB, error) {
	db, err := bbolt.Open(path, 0o600, &options)
	if err == nil {
		return db, nil
	}
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err // Open names the path
	}
	if _, ok := errors.AsType[syscall.Errno](err); ok {
		return nil, err
	}
	return nil, fmt.Errorf("%w: the file is damaged, or is not a bbolt file: %w", controller.ErrStoredFormat, err)
}

// syncDir makes a new file's name survive a power cut.
func syncDir(path string) error {
	if runtime.GOOS == "windows" { // it cannot sync a directory
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(dir.Sync(), dir.Close())
}

// apply sets made in each commit whose conditions hold, and writes those with one bbolt transaction.
func (f *file) apply(batch []*commit) error {
	return f.update(func(tx *bbolt.Tx) error {
		contents, err := openContents(tx)
		if err != nil {
			return err
		}
		changed := false
		for _, c := range batch {
			if c.made, err = contents.apply(c.partition, c.tx); err != nil {
				return err
			}
			changed = changed || c.made && len(c.tx.Puts)+len(c.tx.Deletes) > 0
		}
		if !changed {
			return errUnchanged
		}
		return contents.saveChecksum()
	})
}

// update is bbolt's Update, made safe for a file that is damaged while it is open. bbolt then panics, or
// faults on its memory map, and its own Update would do so again while rolling back.
func (f *file) update(edit func(*bbolt.Tx) error) (err error) {
	if f.broken != nil {
		return f.broken
	}
	var tx *bbolt.Tx
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			f.broken, f.stuck = damaged("%v", cause), tx == nil
			err = f.broken
		}
		if tx != nil {
			_ = tx.Rollback() // it does nothing after a commit
		}
	}()
	if tx, err = f.db.Begin(true); err != nil {
		return err
	}
	id := tx.ID()
	if id != f.lastTx+1 { // as when a commit reached the file but its sync failed
		f.broken = errors.New("the file no longer matches what this store has read; open it again")
		return f.broken
	}
	if err = edit(tx); errors.Is(err, errUnchanged) {
		return nil
	}
	if err == nil {
		err = tx.Commit()
	}
	if err == nil {
		f.lastTx = id
	}
	return err
}

// close first writes an empty transaction. bbolt silently goes back one transaction if the newer of its
// two meta pages is damaged, and that way it loses nothing.
func (f *file) close() error {
	err := f.update(func(*bbolt.Tx) error { return nil })
	if f.stuck {
		return err
	}
	return cmp.Or(f.db.Close(), err)
}
