<?php
if (isset($_GET['reset'])) opcache_reset();
echo json_encode(graft_status());
