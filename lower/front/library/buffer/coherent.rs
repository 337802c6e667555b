const CACHE: access::Cache = access::Cache::Coherent;
