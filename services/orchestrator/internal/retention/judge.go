package retention

import (
	"context"
	"fmt"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const (
	// batchSize keeps each transaction short.
	batchSize = 200
	// againAfter is when an artifact is judged again if no word comes that it was deleted, or if it is kept
	// by something that gives no word when it goes.
	againAfter = time.Minute
)

// AddUpload notes an upload, which is kept until a time even if nothing refers to it.
func AddUpload(tx *database.Tx, namespace, key string, keepUntil time.Time) error {
	if err := store.AddArtifact(tx, namespace, key, ""); err != nil {
		return err
	}
	return store.KeepUpload(tx, namespace, key, keepUntil)
}

// Judge finds the artifacts that nothing refers to. Several may be at work at once.
type Judge struct {
	DB *database.DB
	// Mentioned returns the keys that are mentioned by what workflows are made from, templates apart.
	Mentioned func(context.Context) ([]string, error)
	// Age, unless it is 0, is how long after its end a run refers to anything.
	Age time.Duration
	// Installation is the ID of this installation, or empty if it is the database's first.
	Installation string
	// PrivateStore says that no other installation can be using the store.
	PrivateStore bool
}

// TakeUnused returns some artifacts to delete, and whether there may be more to do.
//
// The order of its steps matters. References pass from cron workflows and templates to runs, and
// from runs to memoized results, and each is looked at only after those that it may have come from.
func (j Judge) TakeUnused(ctx context.Context, now time.Time) (taken []store.Artifact, more bool, err error) {
	if err := j.noteInstallation(ctx); err != nil {
		return nil, false, err
	}
	spent, err := j.removeSpentReferences(ctx, now)
	if err != nil {
		return nil, false, err
	}
	due, err := store.DueArtifacts(j.DB.Read(ctx), now, batchSize)
	if err != nil {
		return nil, false, err
	}
	if done, err := search(ctx, j.DB); err != nil || !done || len(due) == 0 {
		return nil, !done || spent, err
	}
	mentions, err := j.mentions(ctx)
	if err != nil {
		return nil, false, err
	}
	verdicts := make([]verdict, len(due))
	for i, artifact := range due {
		if verdicts[i], err = j.judge(ctx, artifact, mentions); err != nil {
			return nil, false, err
		}
	}
	err = j.DB.Write(ctx, func(tx *database.Tx) (err error) {
		tx.MakesRoom()
		taken, err = record(tx, due, verdicts, now)
		return err
	})
	if err != nil {
		return nil, false, err
	}
	return taken, true, nil
}

func (j Judge) noteInstallation(ctx context.Context) error {
	if last, err := store.Installation(j.DB.Read(ctx)); err != nil || last == j.Installation {
		return err
	}
	return j.DB.Write(ctx, func(tx *database.Tx) error { return store.SetInstallation(tx, j.Installation) })
}

func (j Judge) removeSpentReferences(ctx context.Context, now time.Time) (found bool, err error) {
	var endedBefore time.Time
	if j.Age > 0 {
		endedBefore = now.Add(-j.Age)
	}
	if found, err = store.HasSpentReferences(j.DB.Read(ctx), now, endedBefore); err != nil || !found {
		return false, err
	}
	return true, j.DB.Write(ctx, func(tx *database.Tx) error {
		tx.MakesRoom()
		return store.RemoveSpentReferences(tx, now, endedBefore, batchSize)
	})
}

func (j Judge) mentions(ctx context.Context) (references.Mentions, error) {
	keys, err := j.Mentioned(ctx)
	if err != nil {
		return references.Mentions{}, fmt.Errorf("find what is mentioned outside workflows: %w", err)
	}
	ofTemplates, err := store.TemplateKeys(j.DB.Read(ctx))
	return references.NewMentions(append(keys, ofTemplates...)), err
}

type verdict int

const (
	referredTo verdict = iota
	mentioned
	// foreign is for an artifact that the installation from which the database was copied may be using.
	foreign
	unused
)

func (j Judge) judge(ctx context.Context, artifact store.Artifact, mentions references.Mentions) (verdict, error) {
	switch found, err := store.IsReferredTo(j.DB.Read(ctx), artifact.Namespace, artifact.Key); {
	case found || err != nil:
		return referredTo, err
	case mentions.Keep(artifact.Key):
		return mentioned, nil
	case artifact.Installation != j.Installation && !j.PrivateStore:
		return foreign, nil
	}
	return unused, nil
}

// record returns the unused artifacts whose verdict has not been overtaken.
func record(tx *database.Tx, due []store.Artifact, verdicts []verdict, now time.Time) (taken []store.Artifact, err error) {
	for i, artifact := range due {
		var current bool
		switch verdicts[i] {
		case referredTo:
			_, err = store.PutOffArtifact(tx, artifact, time.Time{})
		case foreign:
			err = store.ForgetArtifact(tx, artifact)
		case mentioned, unused:
			current, err = store.PutOffArtifact(tx, artifact, now.Add(againAfter))
		}
		if err != nil {
			return nil, err
		}
		if current && verdicts[i] == unused {
			artifact.Version++
			taken = append(taken, artifact)
		}
	}
	return taken, nil
}
