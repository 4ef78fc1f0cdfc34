-- The words and trigrams of each index, for looking up those that start with some letters.

CREATE VIRTUAL TABLE events_words USING fts5vocab (events_index, instance);
CREATE VIRTUAL TABLE devices_words USING fts5vocab (devices_index, instance);
CREATE VIRTUAL TABLE users_words USING fts5vocab (users_index, instance);
CREATE VIRTUAL TABLE enrollments_words USING fts5vocab (enrollments_index, instance);
CREATE VIRTUAL TABLE sessions_words USING fts5vocab (sessions_index, instance);
