//! Has a change reviewed: the prompt, the reply, the rounds, the panel and the carry.
