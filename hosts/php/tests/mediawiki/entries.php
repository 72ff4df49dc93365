<?php
// How often the worker has entered compiled code.
echo graft_stats()['entries'];
