# Written by `mergeseal install --host hermes`.
name: mergeseal
description: Cursor as a model. With `cursor/default` or `cursor/NAME`, each turn is a `mergeseal cursor run`.
