package gormclient

import (
	"context"
	"errors"

	"gorm.io/gorm"
)

// Note is a row.
type Note struct {
	ID   int
	Text string
}

// ErrInvalidNote is the repository's own answer to a note without text.
var ErrInvalidNote = errors.New("a note needs text")

// Repository shows nothing of gorm, so init has to find that in its implementation.
type Repository interface {
	Migrate(ctx context.Context) error
	Add(ctx context.Context, note Note) error
	AddAll(ctx context.Context, notes ...Note) error
	Find(ctx context.Context, id int) (Note, error)
	Texts(ctx context.Context) ([]string, error)
}

type repository struct{ db *gorm.DB }

func (r repository) Migrate(ctx context.Context) error {
	return r.db.WithContext(ctx).AutoMigrate(&Note{})
}

func (r repository) Add(ctx context.Context, note Note) error {
	return r.db.WithContext(ctx).Create(&note).Error
}

// AddAll stores all the notes or none.
func (r repository) AddAll(ctx context.Context, notes ...Note) error {
	return r.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		for _, note := range notes {
			if note.Text == "" {
				return ErrInvalidNote
			}
			if err := tx.Create(&note).Error; err != nil {
				return err
			}
		}
		return nil
	})
}

func (r repository) Find(ctx context.Context, id int) (note Note, _ error) {
	err := r.db.WithContext(ctx).First(&note, id).Error
	return note, err
}

func (r repository) Texts(ctx context.Context) (texts []string, _ error) {
	err := r.db.WithContext(ctx).Model(&Note{}).Order("id").Pluck("text", &texts).Error
	return texts, err
}
